// Delete a run's predictions and recommendations.
MATCH (node:(Patient|Visit)&_Medkg {cohort: $cohort})
CALL (node) {
  MATCH (node)-[edge:PREDICTED|RECOMMENDED {run: $run}]->(:_Medkg)
  DELETE edge
} IN TRANSACTIONS OF 2000 ROWS

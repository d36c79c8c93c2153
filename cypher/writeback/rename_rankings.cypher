// Give a draft's predictions and recommendations to its run.
MATCH (node:(Patient|Visit)&_Medkg {cohort: $cohort})
CALL (node) {
  MATCH (node)-[edge:PREDICTED|RECOMMENDED {run: $draft}]->(:_Medkg)
  SET edge.run = $run
} IN TRANSACTIONS OF 2000 ROWS

// All that HAR attended to in one visit, with its diagnoses and top predictions, as paths.
// $run: the name of a HAR run
// $visit: the visit's id
// $top = 5: how many predictions
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (visit:Visit:_Medkg {id: $visit, cohort: run.cohort})
CALL (visit) {
  MATCH path = ()-[:HAS_VISIT]->(visit)-[:HAS_DIAGNOSIS]->()
  RETURN path
  UNION ALL
  MATCH path = (visit)-[predicted:PREDICTED {run: $run}]->()-[:MAPS_TO]->{0,1}()
  WHERE predicted.rank <= toInteger($top)
  RETURN path
  UNION ALL
  MATCH path = ()-[attends:ATTENDS {run: $run, visit: $visit}]->() USING INDEX SEEK attends:ATTENDS(run, visit)
  RETURN path
}
RETURN path

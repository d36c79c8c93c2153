// Test patients' predictions of a diagnosis that is new to them and that an attended edge leads to.
// They go by score times weight.
// $run: the name of a HAR run
// $limit = 10: how many
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (patient:Patient:_Medkg {cohort: run.cohort})-[:HAS_VISIT]->(visit)
CALL (patient, visit) {
  MATCH (code)-[attends:ATTENDS {run: $run, visit: visit.id}]->(concept) USING INDEX SEEK attends:ATTENDS(run, visit)
  WITH concept, collect(DISTINCT code.name) AS attended_from, sum(attends.weight) AS weight
  MATCH (concept)<-[:MAPS_TO]-(diagnosis:Diagnosis)
  WITH diagnosis, attended_from, weight, head([
    (visit)-[predicted:PREDICTED {run: $run, split: 'test'}]->(other) WHERE other = diagnosis | predicted
  ]) AS predicted
  WHERE predicted IS NOT NULL AND NOT diagnosis IN COLLECT {
    MATCH (patient)-[:HAS_VISIT]->(earlier)-[:HAS_DIAGNOSIS]->()-[:IN_CLASS]->{0,1}(had)
    WHERE earlier.number <= visit.number RETURN had
  }
  RETURN diagnosis, predicted, attended_from, weight
}
RETURN patient.id AS patient, visit.id AS after_visit, predicted.rank AS rank, diagnosis.name AS diagnosis,
       predicted.score AS score, attended_from, weight
ORDER BY score * weight DESC, after_visit
LIMIT toInteger($limit)

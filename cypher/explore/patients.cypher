// Patients whose results a run has written back.
// $run: the run's name
// $limit = 20: how many
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (patient:Patient:_Medkg {cohort: run.cohort})
CALL (patient) {
  MATCH (patient)-[:HAS_VISIT]->{0,1}()-[ranking:PREDICTED|RECOMMENDED {run: $run}]->()
  RETURN ranking.split AS split LIMIT 1
}
RETURN patient.id AS patient, split, COUNT { (patient)-[:HAS_VISIT]->() } AS visits
LIMIT toInteger($limit)

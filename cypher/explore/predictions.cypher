// A patient's predicted diagnoses after each visit, and whether the next visit had them.
// $run: the run's name
// $patient: the patient's id
// $top = 10: ranks for each visit
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (:Patient:_Medkg {id: $patient, cohort: run.cohort})-[:HAS_VISIT]->(visit)
MATCH (visit)-[predicted:PREDICTED {run: $run}]->(diagnosis)
WHERE predicted.rank <= toInteger($top)
OPTIONAL MATCH (visit)-[:NEXT]->(next)
RETURN visit.id AS after_visit, predicted.rank AS rank, diagnosis.code AS code, diagnosis.name AS diagnosis,
       predicted.score AS score,
       CASE WHEN next IS NOT NULL THEN diagnosis IN COLLECT {
         MATCH (next)-[:HAS_DIAGNOSIS]->()-[:IN_CLASS]->{0,1}(had) RETURN had
       } END AS happened
ORDER BY visit.number, rank

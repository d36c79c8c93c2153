// After each visit of a patient: which predictions came true, which did not, and which diagnoses were missed.
// $run: the name of a diagnosis run
// $patient: the patient's id
// $top = 10: how many ranks count as predicted
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (:Patient:_Medkg {id: $patient, cohort: run.cohort})-[:HAS_VISIT]->(visit)-[:NEXT]->(next)
WITH visit, COLLECT {
  MATCH (visit)-[predicted:PREDICTED {run: $run}]->(code) WHERE predicted.rank <= toInteger($top)
  RETURN code ORDER BY predicted.rank
} AS predicted, COLLECT {
  MATCH (next)-[:HAS_DIAGNOSIS]->(had)
  RETURN DISTINCT coalesce(head([(had)-[:IN_CLASS]->(label:Group {run: $run}) | label]), had) AS code
  ORDER BY code.code
} AS happened
WHERE predicted <> []
RETURN visit.id AS after_visit,
       [code IN predicted WHERE code IN happened | code.code + ' ' + code.name] AS hits,
       [code IN predicted WHERE NOT code IN happened | code.code + ' ' + code.name] AS false_alarms,
       [code IN happened WHERE NOT code IN predicted | code.code + ' ' + code.name] AS missed
ORDER BY visit.number

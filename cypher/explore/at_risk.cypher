// The patients most likely to have a diagnosis after their last visit.
// Only those count for whom it is among the ranks that were written back.
// $run: the name of a diagnosis run
// $code: the diagnosis, in its dotted form
// $new = no: yes leaves out those who have had it
// $limit = 20: how many
MATCH (:Run:_Medkg {name: $run, status: 'complete'})
MATCH (diagnosis:Diagnosis:_Medkg) WHERE diagnosis.code IN [$code, toUpper($code)]
MATCH (diagnosis)<-[predicted:PREDICTED {run: $run}]-(visit)<-[:HAS_VISIT]-(patient)
WHERE NOT EXISTS { (visit)-[:NEXT]->() }
WITH patient, predicted, diagnosis IN COLLECT {
  MATCH (patient)-[:HAS_VISIT]->()-[:HAS_DIAGNOSIS]->()-[:IN_CLASS]->{0,1}(had) RETURN had
} AS had_before
WHERE $new = 'no' OR NOT had_before
RETURN patient.id AS patient, predicted.score AS score, predicted.rank AS rank, had_before, predicted.split AS split
ORDER BY score DESC, patient
LIMIT toInteger($limit)

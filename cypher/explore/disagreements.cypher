// The visits or patients on which two runs' top ranks differ most.
// $run: a run's name
// $other: another run, on the same cohort and task
// $top = 5: how many ranks are compared
// $limit = 20: how many rows
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (:Run:_Medkg {name: $other, status: 'complete', cohort: run.cohort, task: run.task})
MATCH (patient:Patient:_Medkg {cohort: run.cohort})-[:HAS_VISIT]->{0,1}(owner)
WITH patient, owner, [name IN [$run, $other] | COLLECT {
  MATCH (owner)-[ranking:PREDICTED|RECOMMENDED]->(code) WHERE ranking.run = name AND ranking.rank <= toInteger($top)
  RETURN code ORDER BY ranking.rank
}] AS tops
WITH patient, owner, [code IN tops[0] WHERE NOT code IN tops[1]] AS ours, [code IN tops[1] WHERE NOT code IN tops[0]] AS theirs
WHERE NOT [] IN tops AND ours <> []
WITH patient, owner, ours, theirs ORDER BY size(ours) DESC, patient.id, owner.number LIMIT toInteger($limit)
RETURN patient.id AS patient, CASE WHEN owner:Visit THEN owner.id END AS visit,
       [code IN ours | code.name] AS only_run, [code IN theirs | code.name] AS only_other

// The drugs that a run chose together although they interact, commonest first.
// A pair is listed from both sides.
// $run: the name of a medication run
// $limit = 20: how many
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (patient:Patient:_Medkg {cohort: run.cohort})-[:HAS_VISIT]->()-[recommended:RECOMMENDED {run: $run}]->(drug)
WHERE recommended.interacts_with IS NOT NULL
UNWIND split(recommended.interacts_with + '; ', '); ')[..-1] AS other
RETURN drug.name AS drug, other + ')' AS interacts_with, count(*) AS visits, min(patient.id) AS example_patient
ORDER BY visits DESC, drug, interacts_with
LIMIT toInteger($limit)

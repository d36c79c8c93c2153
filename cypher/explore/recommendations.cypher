// The codes recommended for a patient, and whether each is one of those hidden from the model.
// $run: the name of a top-N run
// $patient: the patient's id
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (patient:Patient:_Medkg {id: $patient, cohort: run.cohort})
WITH patient, [(patient)-[:HAS_VISIT]->()-[:HAS_DIAGNOSIS|HAS_PROCEDURE|HAS_MEDICATION]->(code) | code] AS recorded
MATCH (patient)-[recommended:RECOMMENDED {run: $run}]->(code)
RETURN recommended.rank AS rank, code.kind AS kind, code.code AS code, code.name AS name, recommended.score AS score,
       code IN recorded AS hit
ORDER BY rank

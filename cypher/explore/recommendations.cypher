// The codes recommended for a patient, or the drugs for each of their visits, and whether each was a hit.
// A top-N run's hit is one of the codes hidden from the model. A medication run's is a drug that the visit had.
// $run: the name of a medication or top-N run
// $patient: the patient's id
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (patient:Patient:_Medkg {id: $patient, cohort: run.cohort})
UNWIND [patient] + [(patient)-[:HAS_VISIT]->(visit) | visit] AS owner
WITH owner, COLLECT {
  MATCH (owner)-[:HAS_VISIT]->{0,1}()-[:HAS_DIAGNOSIS|HAS_PROCEDURE|HAS_MEDICATION]->(code)
  UNWIND [code] + [(code)-[:IN_CLASS]->(class) | class] AS label
  RETURN label
} AS recorded
MATCH (owner)-[recommended:RECOMMENDED {run: $run}]->(code)
RETURN CASE WHEN owner:Visit THEN owner.id END AS visit, recommended.rank AS rank, code.kind AS kind, code.code AS code,
       code.name AS name, recommended.score AS score, recommended.chosen AS chosen, code IN recorded AS hit,
       recommended.interacts_with AS interacts_with
ORDER BY owner.number, rank

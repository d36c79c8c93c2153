// Parameters for the guide: a recommended drug of the newest medication or top-N run, DiffKG's if there is one.
// Among some test patients it prefers a chosen drug with an interaction. It returns one row, even with no run.
OPTIONAL MATCH (run:Run:_Medkg {status: 'complete'}) WHERE run.task IN ['medication', 'topn']
WITH run ORDER BY run.task, run.started DESC
WITH collect(run) AS runs
WITH runs, head([run IN runs WHERE run.model = 'diffkg'] + runs) AS run
WITH runs, run, head(COLLECT {
  MATCH (patient:Patient:_Medkg {cohort: run.cohort})-[:HAS_VISIT]->{0,1}(owner)
  MATCH (owner)-[recommended:RECOMMENDED {run: run.name, split: 'test'}]->(drug:Medication) WHERE recommended.rank <= 5
  WITH patient, owner, recommended, drug LIMIT 2500
  RETURN [patient.id, CASE WHEN owner:Visit THEN owner.id ELSE 'last' END, drug.code]
  ORDER BY recommended.interacts_with IS NULL, recommended.score DESC, owner.id LIMIT 1
}) AS example
RETURN run.name AS run, example[0] AS patient, example[1] AS visit, example[2] AS code,
       head([other IN runs WHERE other <> run AND other.cohort = run.cohort AND other.task = run.task | other.name]) AS other,
       5 AS top, 20 AS limit, 'yes' AS new, 'all' AS cohort

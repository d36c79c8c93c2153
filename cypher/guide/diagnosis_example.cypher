// Parameters for the guide: a prediction of the newest diagnosis run, HAR's if there is one.
// Among some test visits it prefers a new diagnosis that attended edges lead to. It returns one row, even with no run.
OPTIONAL MATCH (run:Run:_Medkg {status: 'complete', task: 'diagnosis'})
WITH run ORDER BY run.started DESC
WITH collect(run) AS runs
WITH runs, head([run IN runs WHERE run.model = 'har'] + runs) AS run
WITH runs, run, head(COLLECT {
  MATCH (patient:Patient:_Medkg {cohort: run.cohort})-[:HAS_VISIT]->(visit)
  WHERE EXISTS { (visit)-[:PREDICTED {run: run.name, split: 'test'}]->() }
  WITH patient, visit LIMIT 500
  WITH patient, visit, COLLECT {
    MATCH ()-[attends:ATTENDS {run: run.name, visit: visit.id}]->() USING INDEX SEEK attends:ATTENDS(run, visit)
    RETURN attends
  } AS edges, [(patient)-[:HAS_VISIT]->(earlier)-[:HAS_DIAGNOSIS]->(had) WHERE earlier.number <= visit.number | had] AS history
  MATCH (visit)-[predicted:PREDICTED {run: run.name}]->(diagnosis) WHERE predicted.rank <= 5
  WITH patient, visit, predicted, diagnosis, history, edges, [(diagnosis)-[:MAPS_TO]->(concept) | concept] AS concepts
  WITH patient, visit, predicted, diagnosis, diagnosis IN history AS had_before,
       size([edge IN edges WHERE endNode(edge) IN concepts AND NOT edge.inverse]) AS leading
  RETURN [patient.id, visit.id, diagnosis.code] ORDER BY had_before, leading DESC, predicted.score DESC, visit.id LIMIT 1
}) AS example
RETURN run.name AS run, example[0] AS patient, example[1] AS visit, example[2] AS code,
       head([other IN runs WHERE other <> run AND other.cohort = run.cohort | other.name]) AS other,
       5 AS top, 20 AS limit, 'yes' AS new, 'all' AS cohort

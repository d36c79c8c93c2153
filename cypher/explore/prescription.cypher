// A visit's diagnoses and chosen drugs as paths, with the drugs' interactions and the denoised edges that join the two.
// An edge here is one that the model could read. That does not show that a score rests on it.
// $run: the name of a medication run
// $patient: the patient's id
// $visit = last: the visit
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (patient:Patient:_Medkg {id: $patient, cohort: run.cohort})-[:HAS_VISIT]->(visit)
WHERE visit.id = $visit OR ($visit = 'last' AND NOT EXISTS { (visit)-[:NEXT]->() })
WITH visit, [path = (visit)-[:HAS_DIAGNOSIS|HAS_PROCEDURE]->() | path] AS given,
     [path = (visit)-[:RECOMMENDED {run: $run, chosen: true}]->() | path] AS chosen
WHERE EXISTS { (visit)-[:RECOMMENDED {run: $run}]->() }
WITH given, chosen, [path IN given | nodes(path)[1]] AS codes, [path IN chosen | nodes(path)[1]] AS drugs
UNWIND given + chosen + COLLECT {
  UNWIND drugs AS drug
  UNWIND [path = (drug)-[:DDI]->(other) WHERE other IN drugs | path] + [
    path = (drug)-[edge:DENOISED]-(other) WHERE edge.run = $run AND edge.status <> 'dropped' AND other IN codes | path
  ] AS path
  RETURN path
} AS path
RETURN path

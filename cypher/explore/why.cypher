// A patient's predicted diagnoses, each with the attended edges that lead to it from a past code.
// `link` is 'to it' where there is such an edge, and otherwise 'none'. An edge counts at the latest visit that attended
// to it with at least a hundredth of that visit's strongest weight. That does not show that a score rests on it.
// $run: the name of a diagnosis run
// $patient: the patient's id
// $visit = last: the visit after which the prediction is made
// $top = 5: how many predictions
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (patient:Patient:_Medkg {id: $patient, cohort: run.cohort})-[:HAS_VISIT]->(visit)
WHERE visit.id = $visit OR ($visit = 'last' AND NOT EXISTS { (visit)-[:NEXT]->() })
WITH visit, [(patient)-[:HAS_VISIT]->(earlier) WHERE earlier.number <= visit.number | earlier] AS so_far
WITH visit, COLLECT {
  UNWIND so_far AS earlier MATCH (earlier)-[:HAS_DIAGNOSIS]->()-[:IN_CLASS]->{0,1}(code) RETURN code
} AS history, COLLECT {
  UNWIND so_far AS earlier
  MATCH ()-[attends:ATTENDS {run: $run, visit: earlier.id}]->() USING INDEX SEEK attends:ATTENDS(run, visit)
  WITH earlier, collect(attends) AS edges, max(attends.weight) AS strongest
  UNWIND [edge IN edges WHERE edge.weight >= strongest / 100] AS edge
  WITH edge ORDER BY earlier.number DESC
  WITH startNode(edge) AS code, edge.predicate AS predicate, edge.inverse AS inverse, endNode(edge) AS concept,
       head(collect(edge.weight)) AS weight
  WITH code, concept, weight, predicate, CASE WHEN inverse THEN [concept, code] ELSE [code, concept] END AS ends
  RETURN {
    code: code, concept: concept,
    text: ends[0].name + ' -' + predicate + '-> ' + ends[1].name + ' (' + round(weight, 4) + ')'
  } ORDER BY weight DESC
} AS attended
MATCH (visit)-[predicted:PREDICTED {run: $run}]->(diagnosis)
WHERE predicted.rank <= toInteger($top)
WITH predicted, diagnosis, history, attended, [(diagnosis)-[:MAPS_TO]->(concept) | concept] AS concepts
WITH predicted, diagnosis, history,
     [edge IN attended WHERE edge.concept IN concepts AND edge.code <> diagnosis | edge.text] AS leading
RETURN predicted.rank AS rank, diagnosis.code AS code, diagnosis.name AS diagnosis, predicted.score AS score,
       diagnosis IN history AS had_before, CASE leading WHEN [] THEN 'none' ELSE 'to it' END AS link,
       leading[..3] AS attended
ORDER BY rank

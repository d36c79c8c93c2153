// A patient's predicted diagnoses, each with the strongest attended edges behind it.
// `link` says how close those are: they lead 'to it', or start 'from it' where the visit has that code already.
// Failing both they are the strongest of the 'whole visit', which shaped all of its predictions alike.
// An edge with under a hundredth of the strongest one's weight explains nothing, and is passed over.
// $run: the name of a HAR run
// $patient: the patient's id
// $visit = last: the visit after which the prediction is made
// $top = 5: how many predictions
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (patient:Patient:_Medkg {id: $patient, cohort: run.cohort})-[:HAS_VISIT]->(visit)
WHERE visit.id = $visit OR ($visit = 'last' AND NOT EXISTS { (visit)-[:NEXT]->() })
WITH visit, COLLECT {
  MATCH (patient)-[:HAS_VISIT]->(earlier)-[:HAS_DIAGNOSIS]->(code)
  WHERE earlier.number <= visit.number
  RETURN code
} AS history, COLLECT {
  MATCH (code)-[attends:ATTENDS {run: $run, visit: visit.id}]->(concept) USING INDEX SEEK attends:ATTENDS(run, visit)
  WITH code, concept, attends, CASE WHEN attends.inverse THEN [concept, code] ELSE [code, concept] END AS ends
  WITH code, concept, attends, ends[0].name + ' -' + attends.predicate + '-> ' + ends[1].name AS triple
  RETURN {code: code, concept: concept, triple: triple, weight: attends.weight} ORDER BY attends.weight DESC
} AS edges
WITH visit, history, [edge IN edges WHERE edge.weight >= edges[0].weight / 100] AS attended
MATCH (visit)-[predicted:PREDICTED {run: $run}]->(diagnosis)
WHERE predicted.rank <= toInteger($top)
WITH predicted, diagnosis, history, head([choice IN [
  {link: 'to it', edges: [edge IN attended WHERE edge.concept IN [(diagnosis)-[:MAPS_TO]->(concept) | concept]]},
  {link: 'from it', edges: [edge IN attended WHERE edge.code = diagnosis]},
  {link: 'whole visit', edges: attended}
] WHERE choice.edges <> []]) AS closest
RETURN predicted.rank AS rank, diagnosis.code AS code, diagnosis.name AS diagnosis, predicted.score AS score,
       diagnosis IN history AS had_before, coalesce(closest.link, 'none') AS link,
       [edge IN coalesce(closest.edges, [])[..2] | edge.triple + ' (' + round(edge.weight, 4) + ')'] AS attended
ORDER BY rank

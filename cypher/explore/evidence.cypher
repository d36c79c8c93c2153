// A prediction and its evidence, as paths: earlier visits that had it, and attended edges from a past code to it.
// Each attended edge comes with the triple that it rests on, which holds the source and the PubMed ids.
// A prediction that stands alone has neither. Edges count as in `why`.
// $run: the name of a diagnosis run
// $patient: the patient's id
// $visit = last: the visit after which the prediction is made
// $code = top: a predicted code in its dotted form, or else the top ranks
// $top = 5: how many ranks, where no code is given
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (patient:Patient:_Medkg {id: $patient, cohort: run.cohort})-[:HAS_VISIT]->(visit)
WHERE visit.id = $visit OR ($visit = 'last' AND NOT EXISTS { (visit)-[:NEXT]->() })
WITH patient, visit, [
  (visit)-[predicted:PREDICTED {run: $run}]->(diagnosis)
  WHERE diagnosis.code IN [$code, toUpper($code)] OR ($code = 'top' AND predicted.rank <= toInteger($top)) | diagnosis
] AS diagnoses
CALL (patient, visit, diagnoses) {
  MATCH path = (patient)-[:HAS_VISIT]->(visit)-[:PREDICTED {run: $run}]->(diagnosis)
  WHERE diagnosis IN diagnoses
  RETURN path
  UNION
  MATCH path = (patient)-[:HAS_VISIT]->(earlier)-[:HAS_DIAGNOSIS]->()-[:IN_CLASS]->{0,1}(diagnosis)
  WHERE earlier.number <= visit.number AND diagnosis IN diagnoses
  RETURN path
  UNION
  MATCH (patient)-[:HAS_VISIT]->(earlier) WHERE earlier.number <= visit.number
  MATCH ()-[attends:ATTENDS {run: $run, visit: earlier.id}]->() USING INDEX SEEK attends:ATTENDS(run, visit)
  WITH earlier, collect(attends) AS edges, max(attends.weight) AS strongest
  UNWIND [edge IN edges WHERE edge.weight >= strongest / 100] AS edge
  WITH earlier, edge ORDER BY earlier.number DESC
  WITH startNode(edge) AS code, edge.predicate AS predicate, edge.inverse AS inverse, endNode(edge) AS concept,
       head(collect(edge)) AS attends, head(collect(earlier)) AS earlier
  UNWIND [diagnosis IN diagnoses WHERE diagnosis <> code] AS diagnosis
  UNWIND [link = (diagnosis)-[:MAPS_TO]->(other) WHERE other = concept | link] AS link
  UNWIND [link]
    + COLLECT {
      MATCH path = (patient)-[:HAS_VISIT]->(earlier)-[:HAS_DIAGNOSIS]->()-[:IN_CLASS]->{0,1}(had) WHERE had = code
      RETURN path
    }
    + [path = ()-[attends]->() | path]
    + [path = (code)-[:MAPS_TO]->({id: attends.via})-[triple]-(concept)
       WHERE type(triple) = predicate AND inverse = (startNode(triple) = concept) | path] AS path
  RETURN path
}
RETURN path

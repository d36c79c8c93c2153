// How the share of attention that each relation gets shifts from a patient's first visit to later ones.
// Shares are of the edges written back, and each visit counts the same. `inverse` means that the triple points to the code.
// $run: the name of a HAR run
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (:Patient:_Medkg {cohort: run.cohort})-[:HAS_VISIT]->(visit)
CALL (visit) {
  MATCH ()-[attends:ATTENDS {run: $run, visit: visit.id}]->() USING INDEX SEEK attends:ATTENDS(run, visit)
  WITH collect(attends) AS edges, sum(attends.weight) AS total WHERE total > 0
  UNWIND edges AS edge
  RETURN edge.predicate AS predicate, edge.inverse AS inverse, edge.weight / total AS share
}
WITH predicate, inverse, [
  sum(share * toInteger(visit.number = 1)), sum(share * toInteger(visit.number = 2)),
  sum(share * toInteger(visit.number = 3)), sum(share * toInteger(visit.number > 3))
] AS sums
WITH collect({predicate: predicate, inverse: inverse, sums: sums}) AS relations
WITH relations, [stage IN range(0, 3) | reduce(visits = 0.0, one IN relations | visits + one.sums[stage])] AS visits
UNWIND relations AS relation
WITH relation, [stage IN range(0, 3) | relation.sums[stage] / nullIf(visits[stage], 0.0)] AS shares
RETURN relation.predicate AS predicate, relation.inverse AS inverse,
       shares[0] AS first, shares[1] AS second, shares[2] AS third, shares[3] AS later
ORDER BY first DESC, predicate, inverse

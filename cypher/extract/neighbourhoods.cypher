// The best-evidenced edges at each of these concepts, in both directions, as columns. It reads all their edges.
// Loops and edges to generic concepts tell a model nothing, and are left out; the latter unless $generic.
// A triple that several sources hold counts once. Ties break by name, so a capped neighbourhood is always the same.
UNWIND $ids AS id
MATCH (concept:Concept:_Medkg {id: id}) USING INDEX SEEK concept:Concept(id)
CALL (concept) {
  MATCH (concept)-[edge]-(other:Concept)
  WHERE other <> concept AND ($generic OR NOT other:Generic)
    AND ($predicates IS NULL OR type(edge) IN $predicates)
    AND ($within IS NULL OR other.id IN $within)
    AND edge.source IN $sources
  WITH other.id AS neighbour, type(edge) AS predicate, startNode(edge) <> concept AS inverse,
       max(edge.evidence) AS evidence
  ORDER BY evidence DESC, neighbour, predicate, inverse
  LIMIT $fan_out
  RETURN collect(neighbour) AS neighbours, collect(predicate) AS predicates, collect(inverse) AS inverses
}
RETURN id, neighbours, predicates, inverses

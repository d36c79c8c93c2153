// Delete one source's edges between concepts.
MATCH (concept:Concept:_Medkg)
WHERE $load IN concept.loads
CALL (concept) {
  MATCH (concept)-[edge {source: $load}]->(:Concept:_Medkg)
  DELETE edge
} IN TRANSACTIONS OF 200 ROWS

// Delete one source's edges from these concepts. A hub's are too many for one transaction.
// The list has no name, or the server would count its memory again for every row.
UNWIND COLLECT {
  MATCH (concept:Concept:_Medkg)-[edge]->(:Concept:_Medkg) USING INDEX SEEK concept:Concept(id)
  WHERE concept.id IN $ids AND edge.source = $load
  RETURN edge
} AS edge
CALL (edge) { DELETE edge } IN TRANSACTIONS OF 20000 ROWS

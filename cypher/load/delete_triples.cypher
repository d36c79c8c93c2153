// Delete one source's edges from these concepts. A hub's are too many for one transaction.
MATCH (concept:Concept:_Medkg)-[edge]->(:Concept:_Medkg) USING INDEX SEEK concept:Concept(id)
WHERE concept.id IN $ids AND edge.source = $load
WITH collect(edge) AS edges
UNWIND edges AS edge
CALL (edge) { DELETE edge } IN TRANSACTIONS OF 20000 ROWS

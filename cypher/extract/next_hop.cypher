// The concepts one edge away from any of these, in either direction.
MATCH (concept:Concept:_Medkg)-[edge]-(other:Concept) USING INDEX SEEK concept:Concept(id)
WHERE concept.id IN $ids AND edge.source IN $sources
WITH DISTINCT other
RETURN collect(other.id) AS ids

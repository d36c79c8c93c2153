// How many relationships a walk from these concepts would read. The store keeps this count, so it is cheap.
MATCH (concept:Concept:_Medkg) USING INDEX SEEK concept:Concept(id)
WHERE concept.id IN $ids
RETURN sum(COUNT { (concept)--() }) AS edges

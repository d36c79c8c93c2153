// A source's concepts that have outgoing relationships, and how many. The store keeps this count, so it is cheap.
MATCH (concept:Concept:_Medkg)
WHERE $load IN concept.loads
WITH concept, COUNT { (concept)-->() } AS degree
WHERE degree > 0
RETURN collect(concept.id) AS ids, collect(degree) AS degrees

// The generic concepts.
MATCH (concept:Generic:_Medkg)
RETURN collect(concept.id) AS ids

// The most central concepts, once `kg analyze` has run.
// $limit = 20: how many
MATCH (concept:Concept:_Medkg)
WHERE concept.centrality IS NOT NULL
RETURN concept.id AS id, concept.name AS concept, concept.centrality AS centrality, concept.community AS community
ORDER BY centrality DESC, id
LIMIT toInteger($limit)

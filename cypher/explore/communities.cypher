// The largest communities of concepts, each with its most central ones, once `kg analyze` has run.
// $limit = 20: how many
MATCH (concept:Concept:_Medkg)
WHERE concept.community <= toInteger($limit)
WITH concept ORDER BY concept.centrality DESC, concept.id
RETURN concept.community AS community, count(*) AS concepts, collect(concept.name)[..3] AS most_central
ORDER BY community

// Take centrality and communities off the concepts.
MATCH (concept:Concept:_Medkg)
WHERE concept.community IS NOT NULL
CALL (concept) { REMOVE concept.centrality, concept.community } IN TRANSACTIONS OF 20000 ROWS

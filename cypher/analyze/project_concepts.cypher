// Project the triples of these sources for Graph Data Science, without direction and without generic concepts.
MATCH (subject:Concept&_Medkg&!Generic)-[edge]->(object:Concept&!Generic)
WHERE edge.source IN $sources
RETURN gds.graph.project($name, subject, object, {}, {undirectedRelationshipTypes: ['*']})

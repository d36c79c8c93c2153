// A row, if `project_concepts` would find any edge.
MATCH (:Concept&_Medkg&!Generic)-[edge]->(:Concept&!Generic)
WHERE edge.source IN $sources
RETURN true AS found LIMIT 1

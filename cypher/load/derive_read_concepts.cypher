// The concepts that a source of knowledge holds, as columns.
MATCH (concept:Concept:_Medkg)
WHERE concept.loads <> []
RETURN collect(concept.id) AS ids, collect(concept.name) AS names,
       collect(CASE WHEN concept:Generic THEN concept.id END) AS generic

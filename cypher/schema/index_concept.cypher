// Find a concept by id.
CREATE INDEX medkg_concept IF NOT EXISTS FOR (concept:Concept) ON (concept.id)

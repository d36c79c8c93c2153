// Find a visit by id.
CREATE INDEX medkg_visit IF NOT EXISTS FOR (visit:Visit) ON (visit.id)

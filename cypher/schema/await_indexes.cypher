// Wait until new indexes can answer queries.
CALL db.awaitIndexes(3600)

// Count the indexes that neither medkg nor Neo4j created.
SHOW INDEXES YIELD name, type
WHERE type <> 'LOOKUP' AND NOT name STARTS WITH 'medkg_'
RETURN count(*) AS indexes

// Make MAPS_TO join exactly the loaded codes and concepts that a map row pairs.
MATCH (code:Code:_Medkg)
CALL (code) {
  WITH COLLECT {
    MATCH (row:MapRow:_Medkg {code: code.code}) USING INDEX SEEK row:MapRow(code)
    WHERE row.system = code.system
    MATCH (concept:Concept:_Medkg {id: row.cui}) USING INDEX SEEK concept:Concept(id)
    WHERE code.loads <> [] AND concept.loads <> []
    RETURN DISTINCT concept
  } AS wanted
  FOREACH (stale IN [(code)-[link:MAPS_TO]->(concept:_Medkg) WHERE NOT concept IN wanted | link] | DELETE stale)
  FOREACH (concept IN wanted | MERGE (code)-[:MAPS_TO {how: 'exact'}]->(concept))
} IN TRANSACTIONS OF 20000 ROWS

// A code takes its name from the first load that gives one, else from its concept, else it goes by its text.
MATCH (code:Code:_Medkg)
WITH code, coalesce(
  head([name IN code.names WHERE name <> '']),
  head(COLLECT { MATCH (code)-[:MAPS_TO]->(concept) WHERE concept.name <> concept.id RETURN min(concept.name) }),
  code.code
) AS name
WHERE code.name <> name
SET code.name = name

// A cohort's codes, each with the concepts of these sources that it maps to.
MATCH (code:Code:_Medkg)
WHERE $cohort IN code.loads
RETURN elementId(code) AS element, code.kind AS kind, code.system AS system, code.code AS code, code.name AS name,
       COLLECT {
         MATCH (code)-[:MAPS_TO]->(concept:_Medkg)
         WHERE any(load IN concept.loads WHERE load IN $sources)
         RETURN concept.id ORDER BY concept.id
       } AS concepts
ORDER BY kind, system, code

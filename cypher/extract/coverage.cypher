// Each code of each cohort, with its number of records and how it reaches the knowledge graph.
// Where one cohort has a code to itself, the store's own count of edges saves walking them.
MATCH (code:Code:_Medkg)
UNWIND code.loads AS cohort
RETURN cohort, code.kind AS kind, code.system AS system, code.code AS code, code.name AS name,
       CASE size(code.loads)
         WHEN 1 THEN COUNT { (code)<-[:HAS_DIAGNOSIS]-() } + COUNT { (code)<-[:HAS_PROCEDURE]-() }
                     + COUNT { (code)<-[:HAS_MEDICATION]-() }
         ELSE COUNT { (code)<-[:HAS_DIAGNOSIS|HAS_PROCEDURE|HAS_MEDICATION]-(:_Medkg {cohort: cohort}) }
       END AS records,
       head([(code)-[link:MAPS_TO]->(:_Medkg) | link.how]) AS how,
       EXISTS { (code)-[:IN_CLASS]->(:_Medkg) } AS classed, code.checked AS checked
ORDER BY cohort, kind, records DESC, system, code

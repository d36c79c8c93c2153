// For each cohort and kind of code, how many of its records reach the knowledge graph.
MATCH (code:Code:_Medkg)
WITH code, EXISTS { (code)-[:MAPS_TO]->(:_Medkg) } AS mapped
MATCH (code)<-[:HAS_DIAGNOSIS|HAS_PROCEDURE|HAS_MEDICATION]-(visit:_Medkg)
WITH code, mapped, visit.cohort AS cohort, count(*) AS records
RETURN cohort, code.kind AS kind, count(*) AS codes, sum(toInteger(mapped)) AS codes_mapped,
       sum(records) AS records, sum(toInteger(mapped) * records) AS records_mapped
ORDER BY cohort, kind

// The most frequent codes that map to no concept, so that no edge can reach them.
// $cohort = all: a cohort's name
// $limit = 20: how many
MATCH (code:Code:_Medkg) WHERE NOT EXISTS { (code)-[:MAPS_TO]->(:_Medkg) }
MATCH (code)<-[:HAS_DIAGNOSIS|HAS_PROCEDURE|HAS_MEDICATION]-(visit:_Medkg) WHERE $cohort IN [visit.cohort, 'all']
RETURN visit.cohort AS cohort, code.kind AS kind, code.system AS system, code.code AS code, code.name AS name,
       count(*) AS records
ORDER BY records DESC, cohort, system, code
LIMIT toInteger($limit)

// For each cohort that has a visit of this id, the concepts of these sources that its diagnoses map to.
MATCH (visit:Visit:_Medkg {id: $visit})
WHERE $cohort IS NULL OR visit.cohort = $cohort
RETURN visit.cohort AS cohort, COLLECT {
  MATCH (visit)-[:HAS_DIAGNOSIS]->()-[:MAPS_TO]->(concept:_Medkg)
  WHERE any(load IN concept.loads WHERE load IN $sources)
  RETURN DISTINCT concept.id
} AS concepts
ORDER BY cohort

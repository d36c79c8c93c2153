// Patients that Graph Data Science found to be like one, with the diagnoses that they share.
MATCH (patient:Patient:_Medkg {id: $patient, cohort: $cohort})
WITH [(patient)-[:HAS_VISIT]->()-[:HAS_DIAGNOSIS]->(code) | code] AS own
UNWIND range(0, size($others) - 1) AS i
WITH own, gds.util.asNode($others[i]) AS other, $similarities[i] AS similarity
RETURN other.id AS patient, similarity, COLLECT {
  MATCH (other)-[:HAS_VISIT]->()-[:HAS_DIAGNOSIS]->(code) WHERE code IN own
  RETURN DISTINCT code.name AS name ORDER BY name
} AS shared
ORDER BY similarity DESC, patient

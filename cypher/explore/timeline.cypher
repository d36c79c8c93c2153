// A patient's visits in order, with their diagnoses.
// $patient: the patient's id
MATCH (:Patient:_Medkg {id: $patient})-[:HAS_VISIT]->(visit)
RETURN visit.cohort AS cohort, visit.number AS number, visit.id AS visit, visit.time AS time,
       COLLECT {
         MATCH (visit)-[:HAS_DIAGNOSIS]->(code) RETURN code.code + ' ' + code.name ORDER BY code.code
       } AS diagnoses,
       COUNT { (visit)-[:HAS_PROCEDURE]->() } AS procedures,
       COUNT { (visit)-[:HAS_MEDICATION]->() } AS medications
ORDER BY cohort, number

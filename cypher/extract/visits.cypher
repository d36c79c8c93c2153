// The visits of a cohort's patients, as columns, in pieces. Times are text, and codes are element ids.
// `patients` is null for all of them. An age that is not known is -1.
MATCH (patient:Patient:_Medkg {cohort: $cohort})
WHERE $patients IS NULL OR patient.id IN $patients
WITH collect(patient) AS everyone
UNWIND range(0, size(everyone) - 1, 5000) AS first
CALL (everyone, first) {
  UNWIND everyone[first..first + 5000] AS patient
  MATCH (patient)-[:HAS_VISIT]->(visit:_Medkg)
  RETURN collect(patient.id) AS owner, collect(visit.number) AS number, collect(visit.id) AS id,
         collect(toString(visit.time)) AS time, collect(coalesce(visit.age, -1)) AS age,
         collect(coalesce(patient.sex, '')) AS sex, collect(coalesce(toString(patient.died), '')) AS died,
         collect([(visit)-[:HAS_DIAGNOSIS|HAS_PROCEDURE|HAS_MEDICATION]->(code:_Medkg) | elementId(code)]) AS codes
}
RETURN owner AS patient, number, id AS visit, time, age, sex, died, codes

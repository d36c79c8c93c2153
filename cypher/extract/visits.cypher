// A cohort's visits, each with its time as a number (of days, for a date) and the element ids of its codes.
MATCH (patient:Patient:_Medkg {cohort: $cohort})-[:HAS_VISIT]->(visit:_Medkg)
RETURN patient.id AS patient, visit.number AS number, visit.id AS visit,
       CASE
         WHEN visit.time IS :: INTEGER | FLOAT THEN toFloat(visit.time)
         ELSE datetime({datetime: visit.time, timezone: 'UTC'}).epochSeconds / 86400.0
       END AS day,
       [(visit)-[edge]->(code:Code) WHERE type(edge) IN $types | elementId(code)] AS codes

// A cohort's visits, each with the element ids of its codes.
MATCH (patient:Patient:_Medkg {cohort: $cohort})-[:HAS_VISIT]->(visit:_Medkg)
RETURN patient.id AS patient, visit.number AS number, visit.id AS visit,
       [(visit)-[edge]->(code:Code) WHERE type(edge) IN $types | elementId(code)] AS codes

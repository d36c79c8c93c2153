// Project a cohort's patients for Graph Data Science, each with an edge to every diagnosis that they have had.
MATCH (patient:Patient:_Medkg {cohort: $cohort})
CALL (patient) { MATCH (patient)-[:HAS_VISIT]->()-[:HAS_DIAGNOSIS]->(code) RETURN DISTINCT code }
WITH patient, code, CASE patient.id WHEN $patient THEN 'Asked' ELSE 'Other' END AS role
RETURN gds.graph.project($name, patient, code, {sourceNodeLabels: [role], targetNodeLabels: ['Diagnosis']})

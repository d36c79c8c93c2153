// The number that Graph Data Science knows a patient by, if they have a diagnosis.
MATCH (patient:Patient:_Medkg {id: $patient, cohort: $cohort})
WHERE EXISTS { (patient)-[:HAS_VISIT]->()-[:HAS_DIAGNOSIS]->() }
RETURN id(patient) AS node

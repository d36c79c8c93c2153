// A patient, if they have a diagnosis.
MATCH (patient:Patient:_Medkg {id: $patient, cohort: $cohort})
WHERE EXISTS { (patient)-[:HAS_VISIT]->()-[:HAS_DIAGNOSIS]->() }
RETURN patient.id AS patient

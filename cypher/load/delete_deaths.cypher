// Forget when a cohort's patients died.
MATCH (patient:Patient:_Medkg {cohort: $load})
WHERE patient.died IS NOT NULL
CALL (patient) { REMOVE patient.died } IN TRANSACTIONS OF 20000 ROWS

// Delete a cohort's patients and visits.
MATCH (node:(Patient|Visit)&_Medkg {cohort: $load})
CALL (node) { DETACH DELETE node } IN TRANSACTIONS OF 2000 ROWS

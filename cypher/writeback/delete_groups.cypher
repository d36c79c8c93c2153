// Delete the groups of diagnoses that a run had as its labels.
MATCH (label:Group:_Medkg {run: $run})
CALL (label) { DETACH DELETE label } IN TRANSACTIONS OF 200 ROWS

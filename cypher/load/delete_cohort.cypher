// Delete a cohort's patients, visits and drug aliases.
MATCH (node:(Patient|Visit|DrugAlias)&_Medkg)
WHERE node.cohort = $load OR node.source = $load
CALL (node) { DETACH DELETE node } IN TRANSACTIONS OF 2000 ROWS

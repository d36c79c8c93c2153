// Delete what a cohort's files said of its drugs.
MATCH (row:(DrugAlias|InteractionRow)&_Medkg {source: $load})
CALL (row) { DELETE row } IN TRANSACTIONS OF 20000 ROWS

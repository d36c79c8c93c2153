// Delete one load's list of interactions.
MATCH (row:InteractionRow:_Medkg {source: $load})
CALL (row) { DELETE row } IN TRANSACTIONS OF 2000 ROWS

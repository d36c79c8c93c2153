// Delete one map's rows.
MATCH (row:MapRow:_Medkg {source: $load})
CALL (row) { DELETE row } IN TRANSACTIONS OF 20000 ROWS

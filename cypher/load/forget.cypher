// Delete the record of a load.
MATCH (load:Load:_Medkg {name: $load})
DELETE load

// Create or overwrite the record of a load.
MERGE (load:Load:_Medkg {name: $load.name})
SET load = $load

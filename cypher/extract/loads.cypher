// The record of every load.
MATCH (load:Load:_Medkg)
RETURN properties(load) AS load
ORDER BY load.name

// Create the record of a run, or update it.
MERGE (run:Run:_Medkg {name: $run.name})
SET run += $run

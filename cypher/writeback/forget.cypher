// Delete the record of a run.
MATCH (run:Run:_Medkg {name: $run})
DELETE run

// The runs that have been written back.
MATCH (run:Run:_Medkg)
RETURN run.name AS name, run.cohort AS cohort, run.task AS task, run.status AS status, run.started AS started,
       run.loads AS loads
ORDER BY name

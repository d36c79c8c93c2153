// The runs whose results are in the graph, newest first.
MATCH (run:Run:_Medkg {status: 'complete'})
WITH run ORDER BY run.started DESC, run.name
RETURN run.name AS run, run.model AS model, run.task AS task, run.cohort AS cohort,
       run.`precision@10` AS `precision@10`, run.`recall@20` AS `recall@20`, run.edges_used AS edges_used

// Give a draft's groups of diagnoses to its run.
MATCH (label:Group:_Medkg {run: $draft})
SET label.run = $run

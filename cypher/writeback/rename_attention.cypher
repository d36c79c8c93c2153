// Give a draft's attention to its run.
MATCH (:_Medkg)-[edge:ATTENDS {run: $draft}]->()
WHERE edge.visit IS NOT NULL
CALL (edge) { SET edge.run = $run } IN TRANSACTIONS OF 20000 ROWS

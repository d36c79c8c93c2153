// Delete a run's attention.
MATCH (:_Medkg)-[edge:ATTENDS {run: $run}]->()
WHERE edge.visit IS NOT NULL
CALL (edge) { DELETE edge } IN TRANSACTIONS OF 20000 ROWS

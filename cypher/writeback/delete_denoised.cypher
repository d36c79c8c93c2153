// Delete a run's denoised edges.
MATCH (:_Medkg)-[edge:DENOISED {run: $run}]->()
CALL (edge) { DELETE edge } IN TRANSACTIONS OF 20000 ROWS

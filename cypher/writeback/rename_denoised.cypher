// Give a draft's denoised edges to its run.
MATCH (:_Medkg)-[edge:DENOISED {run: $draft}]->()
CALL (edge) { SET edge.run = $run } IN TRANSACTIONS OF 20000 ROWS

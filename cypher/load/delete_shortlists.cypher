// Delete one source's shortlists.
MATCH (shortlist:Shortlist:_Medkg {source: $load})
CALL (shortlist) { DELETE shortlist } IN TRANSACTIONS OF 5000 ROWS

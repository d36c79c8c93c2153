// Format 1 kept no digest of a code's links. One that matches nothing has them derived again.
MATCH (code:Code:_Medkg)
WHERE EXISTS { (code)-[:MAPS_TO]->(:_Medkg) }
CALL (code) { SET code._maps_to = 'unfinished' } IN TRANSACTIONS OF 20000 ROWS

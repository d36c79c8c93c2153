// Delete shared nodes that no load uses. One that the user has linked to stays.
MATCH (node:(Code|Concept)&_Medkg)
WHERE node.loads = [] AND NOT EXISTS { (node)--() }
CALL (node) { DELETE node } IN TRANSACTIONS OF 20000 ROWS

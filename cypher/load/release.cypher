// Withdraw a load's claims on shared nodes.
MATCH (node:(Code|Concept)&_Medkg)
WHERE $load IN node.loads
CALL (node) {
  WITH size([load IN node.loads WHERE load < $load]) AS at
  SET node.loads = node.loads[..at] + node.loads[at + 1..],
      node.names = node.names[..at] + node.names[at + 1..],
      node.generic_in = nullIf([load IN node.generic_in WHERE load <> $load], [])
} IN TRANSACTIONS OF 20000 ROWS

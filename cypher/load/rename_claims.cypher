// Change what a load calls these concepts ('' for nothing).
UNWIND range(0, size($id) - 1) AS i
MATCH (node:Concept:_Medkg {id: $id[i]}) USING INDEX SEEK node:Concept(id)
WITH i, node, size([load IN node.loads WHERE load < $load]) AS at
SET node.names = node.names[..at] + [$name[i]] + node.names[at + 1..]

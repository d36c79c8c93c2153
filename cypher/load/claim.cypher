// Record that a load uses these shared nodes, what it calls them ('' for nothing), and which it finds generic.
// The lists stay sorted by load, so the order of loading leaves no trace.
UNWIND range(0, size($element) - 1) AS i
MATCH (node) WHERE elementId(node) = $element[i]
WITH i, node, size([load IN node.loads WHERE load < $load]) AS at
SET node.loads = node.loads[..at] + [$load] + node.loads[at..],
    node.names = node.names[..at] + [$name[i]] + node.names[at..]
WITH i, node WHERE $generic[i]
WITH node, coalesce(node.generic_in, []) AS loads
SET node.generic_in = [load IN loads WHERE load < $load] + [$load] + [load IN loads WHERE load > $load]

// Create edges of one type from columns of properties. Each end is looked up once, then reached by position.
WITH COLLECT {
  UNWIND range(0, size($elements) - 1) AS place
  MATCH (node) WHERE elementId(node) = $elements[place]
  RETURN node ORDER BY place
} AS nodes
WHERE size(nodes) = size($elements)
UNWIND range(0, size($starts) - 1) AS i
WITH i, nodes[$starts[i]] AS start, nodes[$ends[i]] AS end
CREATE (start)-[edge:$($type)]->(end)
SET edge = $shared
FOREACH (key IN keys($columns) | SET edge[key] = $columns[key][i])
RETURN count(*) AS created

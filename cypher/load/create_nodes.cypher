// Create $count nodes from columns of properties and of times as text, and return their element ids in order.
UNWIND range(0, $count - 1) AS i
CREATE (node:$($labels):_Medkg)
SET node = $shared
FOREACH (key IN keys($columns) | SET node[key] = $columns[key][i])
FOREACH (key IN keys($times) | SET node[key] = localdatetime($times[key][i]))
WITH node ORDER BY i
RETURN collect(elementId(node)) AS elements

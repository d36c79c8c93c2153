// Set some properties of each of these nodes. Null removes one.
UNWIND range(0, size($elements) - 1) AS i
MATCH (node) WHERE elementId(node) = $elements[i]
SET node += $values[i]

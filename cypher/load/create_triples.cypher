// Create one predicate's edges between concepts. Each end is looked up once, then reached by position.
// Spelling the properties out makes this a third faster than create_edges.
WITH COLLECT {
  UNWIND range(0, size($elements) - 1) AS place
  MATCH (node) WHERE elementId(node) = $elements[place]
  RETURN node ORDER BY place
} AS nodes
WHERE size(nodes) = size($elements)
UNWIND range(0, size($starts) - 1) AS i
WITH i, nodes[$starts[i]] AS start, nodes[$ends[i]] AS end
CREATE (start)-[:$($type) {source: $source, evidence: $evidence[i], pmids: $pmids[i], sentence: $sentences[i]}]->(end)
RETURN count(*) AS created

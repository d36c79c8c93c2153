// Find or create distinct concepts, and return their element ids in order. MERGE would take no index hint.
UNWIND range(0, size($id) - 1) AS i
WITH i, $id[i] AS id
OPTIONAL MATCH (known:Concept:_Medkg {id: id}) USING INDEX SEEK known:Concept(id)
CALL (id, known) {
  WITH id, known WHERE known IS NULL
  CREATE (concept:Concept:_Medkg {id: id, loads: [], names: [], name: id})
  RETURN collect(concept) AS created
}
WITH coalesce(known, created[0]) AS concept ORDER BY i
RETURN collect(elementId(concept)) AS elements

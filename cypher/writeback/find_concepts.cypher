// The element ids of concepts, in order.
UNWIND range(0, size($id) - 1) AS i
WITH i, $id[i] AS id
MATCH (concept:Concept:_Medkg {id: id}) USING INDEX SEEK concept:Concept(id)
WITH concept ORDER BY i
RETURN collect(elementId(concept)) AS elements

// The element ids of concepts, in order.
UNWIND $id AS id
MATCH (concept:Concept:_Medkg {id: id}) USING INDEX concept:Concept(id)
RETURN collect(elementId(concept)) AS elements

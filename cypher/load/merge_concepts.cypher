// Find or create concepts, and return their element ids in order.
UNWIND $id AS id
MERGE (concept:Concept:_Medkg {id: id})
ON CREATE SET concept.loads = [], concept.names = [], concept.name = id
RETURN collect(elementId(concept)) AS elements

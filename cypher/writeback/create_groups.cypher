// Create a run's groups of diagnoses, each joined to its codes and concepts, and return their element ids in order.
UNWIND range(0, size($code) - 1) AS i
CREATE (label:Diagnosis:Group:_Medkg {run: $run, kind: 'diagnosis', system: $system[i], code: $code[i], name: $name[i]})
WITH i, label
CALL (i, label) {
  UNWIND $members[i] AS member
  MATCH (code:Code:_Medkg {code: member[1], system: member[0], kind: 'diagnosis'}) USING INDEX SEEK code:Code(code)
  CREATE (code)-[:IN_CLASS]->(label)
}
CALL (i, label) {
  UNWIND $concepts[i] AS id
  MATCH (concept:Concept:_Medkg {id: id}) USING INDEX SEEK concept:Concept(id)
  CREATE (label)-[:MAPS_TO {how: 'member'}]->(concept)
}
WITH label ORDER BY i
RETURN collect(elementId(label)) AS elements

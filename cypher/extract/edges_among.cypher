// The edges among these concepts, as columns for each subject.
UNWIND $ids AS id
MATCH (subject:Concept:_Medkg {id: id}) USING INDEX SEEK subject:Concept(id)
CALL (subject) {
  MATCH (subject)-[edge]->(object:Concept)
  WHERE object.id IN $ids AND edge.source IN $sources
  RETURN collect(type(edge)) AS predicates, collect(object.id) AS objects
}
RETURN id AS subject, predicates, objects

// IN_CLASS became a type of ours in format 2, so a source's predicate of that name moves aside.
MATCH (subject:Concept:_Medkg)-[old:IN_CLASS]->(object:Concept:_Medkg)
WHERE old.source IN subject.loads
CALL (subject, old, object) {
  CREATE (subject)-[new:SOURCE_IN_CLASS]->(object)
  SET new = properties(old)
  DELETE old
} IN TRANSACTIONS OF 20000 ROWS

// For each [subject, predicate, object], in order: its concepts' names, and what these sources have on it.
UNWIND range(0, size($triples) - 1) AS i
WITH i, $triples[i][0] AS one, $triples[i][1] AS predicate, $triples[i][2] AS other
MATCH (subject:Concept:_Medkg {id: one}) USING INDEX SEEK subject:Concept(id)
MATCH (object:Concept:_Medkg {id: other}) USING INDEX SEEK object:Concept(id)
WITH i, subject, predicate, object, COLLECT {
  MATCH (subject)-[edge:$(predicate)]->(object) WHERE edge.source IN $sources
  RETURN edge ORDER BY edge.evidence DESC, edge.source
} AS edges
RETURN subject.name AS subject, predicate, object.name AS object, [edge IN edges | edge.source] AS sources,
       edges[0].evidence AS evidence, reduce(all = [], edge IN edges | all + edge.pmids) AS pmids,
       head([edge IN edges WHERE edge.sentence IS NOT NULL | edge.sentence]) AS sentence
ORDER BY i

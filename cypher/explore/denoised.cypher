// The edges around a code that DiffKG kept, dropped or added.
// $run: the name of a DiffKG run
// $code: a code in its dotted form, or a drug's name
MATCH (:Run:_Medkg {name: $run, status: 'complete'})
MATCH (code:Code:_Medkg) WHERE code.code IN [toUpper($code), toLower($code), $code]
MATCH (code)-[edge:DENOISED]-()
WHERE edge.run = $run
WITH DISTINCT edge
RETURN edge.status AS status, startNode(edge).name AS subject, edge.predicate AS predicate,
       endNode(edge).name AS object, edge.score AS score
ORDER BY score DESC, subject, predicate, object

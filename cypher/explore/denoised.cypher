// The edges around a code that DiffKG kept, dropped or added.
// `in_source` says whether a source links the two at all. The model reads only a concept's best-evidenced edges,
// so it can add one that a source has further down.
// $run: the name of a DiffKG run
// $code: a code in its dotted form, or a drug's name
MATCH (:Run:_Medkg {name: $run, status: 'complete'})
MATCH (code:(Code|Group)&_Medkg) WHERE code.code IN [toUpper($code), toLower($code), $code]
MATCH (code)-[edge:DENOISED]-()
WHERE edge.run = $run
WITH DISTINCT edge, startNode(edge) AS one, endNode(edge) AS other
WITH edge, one, other, [other] + [(other)-[:MAPS_TO]->(concept) | concept] AS far_ends
RETURN edge.status AS status, one.name AS subject, edge.predicate AS predicate, other.name AS object,
       edge.score AS score,
       any(near IN [one] + [(one)-[:MAPS_TO]->(concept) | concept] WHERE any(far IN far_ends WHERE EXISTS {
         (near)-[triple]-(far) WHERE triple.source IS NOT NULL
       })) AS in_source
ORDER BY score DESC, subject, predicate, object

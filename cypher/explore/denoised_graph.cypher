// The edges around a code that DiffKG kept, dropped or added, as paths.
// $run: the name of a DiffKG run
// $code: a code in its dotted form, or a drug's name
// $limit = 20: how many of each status, by score
MATCH (:Run:_Medkg {name: $run, status: 'complete'})
MATCH (code:(Code|Group)&_Medkg) WHERE code.code IN [toUpper($code), toLower($code), $code]
MATCH path = (code)-[edge:DENOISED]-()
WHERE edge.run = $run
WITH path, edge ORDER BY edge.score DESC
WITH edge.status AS status, collect(path)[..toInteger($limit)] AS paths
UNWIND paths AS path
RETURN path

// The edges that drew the most attention in a run, over all visits written back.
// $run: the name of a HAR run
// $limit = 20: how many
MATCH (:Run:_Medkg {name: $run, status: 'complete'})
MATCH (code)-[attends:ATTENDS {run: $run}]->(concept)
WHERE attends.visit IS NOT NULL
WITH code, concept, attends.predicate AS predicate, attends.inverse AS inverse,
     count(DISTINCT attends.visit) AS visits, sum(attends.weight) AS total_weight
WITH CASE WHEN inverse THEN [concept, code] ELSE [code, concept] END AS ends, predicate, visits, total_weight
RETURN ends[0].name AS subject, predicate, ends[1].name AS object, visits, total_weight
ORDER BY total_weight DESC, subject, object
LIMIT toInteger($limit)

// Count relationships on a cohort's patients and visits that medkg did not create.
MATCH (node:(Patient|Visit)&_Medkg {cohort: $load})-[edge]-(other)
WHERE NOT (other:_Medkg AND type(edge) IN $ours)
RETURN count(DISTINCT edge) AS edges

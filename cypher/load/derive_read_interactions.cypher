// The rows of all interaction lists, each with its cohort if it came with one.
MATCH (row:InteractionRow:_Medkg)
RETURN row.drug AS drug, row.others AS others, row.severities AS severities,
       CASE WHEN EXISTS { (:Load:_Medkg {name: row.source, kind: 'cohort'}) } THEN row.source END AS cohort

// The rows of all maps, as columns for each system. What a row lacks is ''.
MATCH (row:MapRow:_Medkg)
RETURN row.system AS system, collect(row.code) AS codes, collect(coalesce(row.cui, '')) AS cuis,
       collect(coalesce(row.atc, '')) AS atcs, collect(coalesce(row.rxcui, '')) AS rxcuis,
       collect(coalesce(row.title, '')) AS titles

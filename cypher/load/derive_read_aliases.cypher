// For each drug, the NDCs and GSNs on its prescriptions and how many rows carry each.
MATCH (alias:DrugAlias:_Medkg)
RETURN alias.system AS system, alias.code AS code,
       collect(alias.alias_system) AS systems, collect(alias.alias_code) AS codes, collect(alias.rows) AS counts

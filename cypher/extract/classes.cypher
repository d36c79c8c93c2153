// The ATC classes of a cohort's drugs, as columns, each with the concepts of these sources that it maps to.
MATCH (drug:Medication:_Medkg)-[:IN_CLASS]->(class:Medication:_Medkg)
WHERE $cohort IN drug.loads
WITH drug, class ORDER BY drug.system, drug.code, class.code
RETURN collect(drug.system) AS drug_system, collect(drug.code) AS drug_code, collect(class.code) AS code,
       collect(class.name) AS name,
       collect(COLLECT {
         MATCH (class)-[:MAPS_TO]->(concept:_Medkg)
         WHERE any(load IN concept.loads WHERE load IN $sources)
         RETURN concept.id ORDER BY concept.id
       }) AS concepts

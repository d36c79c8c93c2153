// The interactions among a cohort's drugs, as columns.
MATCH (one:Medication:_Medkg)-[interaction:DDI]->(other:_Medkg)
WHERE $cohort IN one.loads AND $cohort IN other.loads
RETURN collect(elementId(one)) AS one, collect(elementId(other)) AS other, collect(interaction.severity) AS severity

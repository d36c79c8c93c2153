// The element ids of a cohort's visits, in order.
UNWIND $id AS id
MATCH (visit:Visit:_Medkg {id: id, cohort: $cohort}) USING INDEX visit:Visit(id)
RETURN collect(elementId(visit)) AS elements

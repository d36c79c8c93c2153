// The element ids of a cohort's visits, in order.
UNWIND range(0, size($id) - 1) AS i
WITH i, $id[i] AS id
MATCH (visit:Visit:_Medkg {id: id, cohort: $cohort}) USING INDEX SEEK visit:Visit(id)
WITH visit ORDER BY i
RETURN collect(elementId(visit)) AS elements

// The element ids of a cohort's patients, in order.
UNWIND range(0, size($id) - 1) AS i
WITH i, $id[i] AS id
MATCH (patient:Patient:_Medkg {id: id, cohort: $cohort}) USING INDEX SEEK patient:Patient(id)
WITH patient ORDER BY i
RETURN collect(elementId(patient)) AS elements

// The element ids of a cohort's patients, in order.
UNWIND $id AS id
MATCH (patient:Patient:_Medkg {id: id, cohort: $cohort}) USING INDEX patient:Patient(id)
RETURN collect(elementId(patient)) AS elements

// Say when these patients of a cohort died. A date comes as text.
UNWIND range(0, size($patient) - 1) AS i
WITH $patient[i] AS id, $time[i] AS time
MATCH (patient:Patient:_Medkg {id: id, cohort: $cohort}) USING INDEX SEEK patient:Patient(id)
SET patient.died = CASE WHEN time IS :: STRING THEN localdatetime(time) ELSE time END

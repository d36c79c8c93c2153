// Create or overwrite a cohort that is chosen from another, together with its record as a load.
MERGE (load:Load:_Medkg {name: $load.name})
SET load = $load
MERGE (selection:Selection:_Medkg {name: $load.name})
SET selection.cohort = $load.base, selection.patients = $patients, selection.index_visits = $visits,
    selection.account = $account

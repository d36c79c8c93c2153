// Delete a cohort that was chosen from another. Its patients stay.
MATCH (selection:Selection:_Medkg {name: $load})
DELETE selection

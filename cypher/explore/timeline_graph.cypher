// A patient's visits in order, with their diagnoses and what is predicted after one of them, as paths.
// $run: the name of a diagnosis run
// $patient: the patient's id
// $visit = last: the visit after which the prediction is made
// $top = 5: how many predictions
MATCH (run:Run:_Medkg {name: $run, status: 'complete'})
MATCH (patient:Patient:_Medkg {id: $patient, cohort: run.cohort})-[:HAS_VISIT]->(visit)
UNWIND [path = (patient)-[:HAS_VISIT]->(visit) | path]
  + [path = (visit)-[:NEXT|HAS_DIAGNOSIS]->() | path]
  + [
    path = (visit)-[predicted:PREDICTED {run: $run}]->()
    WHERE predicted.rank <= toInteger($top)
      AND (visit.id = $visit OR ($visit = 'last' AND NOT EXISTS { (visit)-[:NEXT]->() }))
    | path
  ] AS path
RETURN path ORDER BY visit.number

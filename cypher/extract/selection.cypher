// The patients of a chosen cohort with their index visits, and as JSON how they were chosen.
MATCH (selection:Selection:_Medkg {name: $name})
RETURN selection.patients AS patients, selection.index_visits AS visits, selection.account AS account

// A concept takes its name from the first load that gives one, and is generic if any load says so.
MATCH (concept:Concept:_Medkg)
WITH concept, coalesce(head([name IN concept.names WHERE name <> '']), concept.id) AS name,
     concept.generic_in IS NOT NULL AS generic
WHERE concept.name <> name OR concept:Generic <> generic
CALL (concept, name, generic) {
  SET concept.name = name
  REMOVE concept:Generic
  WITH concept WHERE generic
  SET concept:Generic
} IN TRANSACTIONS OF 20000 ROWS

// Delete the derived edges of one type that leave these codes. Naming the types passes over a code's many visits.
UNWIND $elements AS element
MATCH (code) WHERE elementId(code) = element
MATCH (code)-[edge:MAPS_TO|IN_CLASS|DDI]->(:_Medkg)
WHERE type(edge) = $type
CALL (edge) { DELETE edge } IN TRANSACTIONS OF 20000 ROWS

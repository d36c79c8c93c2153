// Find or create distinct codes of one kind, and return their element ids in order. MERGE would take no index hint.
UNWIND range(0, size($code) - 1) AS i
OPTIONAL MATCH (known:Code:_Medkg {code: $code[i], system: $system[i], kind: $kind}) USING INDEX SEEK known:Code(code)
CALL (i, known) {
  WITH i, known WHERE known IS NULL
  CREATE (code:Code:_Medkg {code: $code[i], system: $system[i], kind: $kind, loads: [], names: [], name: $code[i]})
  SET code:$($label)
  RETURN collect(code) AS created
}
WITH coalesce(known, created[0]) AS code ORDER BY i
RETURN collect(elementId(code)) AS elements

// The element ids of codes, in order, each given as [kind, system, code].
UNWIND $id AS id
MATCH (code:Code:_Medkg {code: id[2], system: id[1], kind: id[0]}) USING INDEX code:Code(code)
RETURN collect(elementId(code)) AS elements

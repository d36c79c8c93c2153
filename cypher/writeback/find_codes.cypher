// The element ids of codes, in order, each given as [kind, system, code].
UNWIND range(0, size($id) - 1) AS i
WITH i, $id[i] AS id
MATCH (code:Code:_Medkg {code: id[2], system: id[1], kind: id[0]}) USING INDEX SEEK code:Code(code)
WITH code ORDER BY i
RETURN collect(elementId(code)) AS elements

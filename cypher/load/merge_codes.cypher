// Find or create codes of one kind, and return their element ids in order.
UNWIND range(0, size($code) - 1) AS i
MERGE (code:Code:_Medkg {code: $code[i], system: $system[i], kind: $kind})
ON CREATE SET code:$($label), code.loads = [], code.names = [], code.name = $code[i]
RETURN collect(elementId(code)) AS elements

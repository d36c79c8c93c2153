// Every code with its properties, in an order that decides which way a DDI edge points.
MATCH (code:Code:_Medkg)
RETURN elementId(code) AS element, properties(code) AS code
ORDER BY code.system, code.code

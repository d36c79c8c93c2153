// The version of the graph's format; null where medkg has written nothing yet.
OPTIONAL MATCH (format:_MedkgFormat)
RETURN format.version AS version

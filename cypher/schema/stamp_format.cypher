// Record the version of the graph's format.
MERGE (format:_MedkgFormat {name: 'medkg'})
ON CREATE SET format.version = $version

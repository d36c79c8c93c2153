"""Neo4j as the system of record: the local server, source readers, loading, extraction and write-back."""

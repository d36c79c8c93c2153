"""A private Neo4j Community server that needs nothing installed."""

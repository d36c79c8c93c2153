"""What makes Neo4j Browser ready to use: a style, and a guide to the saved queries."""

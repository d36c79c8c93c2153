"""Keep the rows of maps and of interaction lists in the graph as they were loaded."""

from graphdb.bulk import BulkWriter
from graphdb.sources.stage import Stage


def write_map(bulk: BulkWriter, stage: Stage, name: str) -> None:
    target = stage.db.table("links").columns[2]
    bulk.create_nodes("MapRow", stage.table(f"SELECT *, code || ' = ' || {target} AS name FROM links"), source=name)


def write_interactions(bulk: BulkWriter, stage: Stage, name: str) -> None:
    """A node for each drug holds all its rows, since every load reads them again."""
    bulk.create_nodes("InteractionRow", stage.table("""
        SELECT drug_a AS drug, drug_a AS name, list(drug_b ORDER BY drug_b) AS others,
            list(coalesce(severity::VARCHAR, 'unknown') ORDER BY drug_b) AS severities
        FROM interactions GROUP BY drug_a
    """), source=name)  # fmt: skip

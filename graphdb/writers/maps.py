"""Keep a map's rows in the graph as they were loaded."""

from graphdb.bulk import BulkWriter
from graphdb.sources.stage import Stage


def write_map(bulk: BulkWriter, stage: Stage, name: str) -> None:
    bulk.create_nodes("MapRow", stage.table("SELECT *, code || ' = ' || cui AS name FROM links"), source=name)

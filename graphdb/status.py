"""What the graph holds."""

from dataclasses import dataclass

from graphdb.catalog import Catalog
from graphdb.connection import Graph, Row


@dataclass(frozen=True)
class GraphStatus:
    loads: list[Row]
    coverage: list[Row]
    """For each cohort and kind of code, how many codes and records reach the knowledge graph."""
    runs: list[Row]
    """Those that have results in the graph."""


def graph_status(graph: Graph) -> GraphStatus:
    return GraphStatus(
        [
            {"name": load.name, "kind": load.kind, "status": load.status, "counts": load.counts}
            for load in Catalog(graph).loads.values()
        ],
        graph.read("extract/coverage"),
        graph.read("writeback/runs"),
    )

"""Bring a graph of an earlier format up to date. Loads keep their digests, so stored runs still fit them."""

from graphdb.connection import Graph
from graphdb.mapping import derive
from graphdb.progress import Progress
from graphdb.schema import FORMAT_VERSION


def migrate(graph: Graph, progress: Progress) -> None:
    """Every step can be repeated, so the next command finishes a migration that was cut short."""
    with graph.sole_writer(progress, leaving_format=FORMAT_VERSION):
        if graph.format_version() == FORMAT_VERSION:  # another command was first
            return
        progress(f"Upgrading the graph to format {FORMAT_VERSION}", 0, None)
        for step in ("rename_in_class", "unlink_codes", "drop_map_row_index"):
            graph.write(f"schema/format_2_{step}")
        derive(graph, progress)

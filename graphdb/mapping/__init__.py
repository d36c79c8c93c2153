"""Derive what joins the loads: links from codes to concepts, and names."""

from graphdb.connection import Graph
from graphdb.progress import Progress


def derive(graph: Graph, progress: Progress) -> None:
    progress("Linking codes to concepts", 0, None)
    for step in ("derive_links", "delete_unclaimed", "derive_concepts", "derive_code_names"):
        graph.write(f"load/{step}")

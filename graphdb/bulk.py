"""Write nodes and edges in batches of columns, which the driver encodes many times faster than rows."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.connection import Graph
from graphdb.errors import GraphError
from graphdb.progress import Progress

BATCH_ROWS = 20_000


class BulkWriter:
    """For use inside `Graph.sole_writer`. Nodes are referred to by their element ids."""

    def __init__(self, graph: Graph, progress: Progress) -> None:
        self.graph = graph
        self._progress = progress

    def batches(self, activity: str, table: pa.Table) -> Iterator[pa.Table]:
        for start in range(0, len(table), BATCH_ROWS):
            self._progress(activity, start, len(table))
            yield table.slice(start, BATCH_ROWS)

    def elements(self, activity: str, path: str, keys: pa.Table, /, **parameters: Any) -> pa.Array:
        """Run a statement that takes the columns of `keys` and returns one element id a row."""
        found: list[str] = []
        for batch in self.batches(activity, keys):
            found += self.graph.write(path, **batch.to_pydict(), **parameters)[0]["elements"]
        if len(found) != len(keys):
            raise _changed_underfoot()
        return pa.array(found, pa.string())

    def create_nodes(self, label: str, properties: pa.Table, /, **shared: Any) -> pa.Array:
        created: list[str] = []
        for batch in self.batches(f"Writing {label} nodes", properties):
            created += self.graph.write(
                "load/create_nodes", labels=[label], count=len(batch), columns=batch.to_pydict(), shared=shared
            )[0]["elements"]
        return pa.array(created, pa.string())

    def create_edges(self, edge_type: str, edges: pa.Table, /, **shared: Any) -> None:
        """`edges` has the columns start and end; any other becomes a property."""
        for batch in self.batches(f"Writing {edge_type} edges", edges):
            elements = pc.unique(pa.chunked_array([*batch["start"].chunks, *batch["end"].chunks]))
            result = self.graph.write(
                "load/create_edges",
                type=edge_type,
                elements=elements.to_pylist(),
                starts=pc.index_in(batch["start"], elements).to_numpy().tolist(),
                ends=pc.index_in(batch["end"], elements).to_numpy().tolist(),
                columns=batch.drop_columns(["start", "end"]).to_pydict(),
                shared=shared,
            )
            if result[0]["created"] != len(batch):
                raise _changed_underfoot()


def _changed_underfoot() -> GraphError:
    return GraphError("Nodes that medkg loaded were deleted or copied by hand. Unload that data and load it again.")

"""Write nodes and edges in batches of columns, which the driver encodes many times faster than rows."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from neo4j.exceptions import TransientError

from graphdb.connection import Graph
from graphdb.errors import GraphError
from graphdb.progress import Progress

BATCH_ROWS = 20_000
_DEADLOCK = "Neo.TransientError.Transaction.DeadlockDetected"


class BulkWriter:
    """For use inside `Graph.sole_writer`. Nodes are referred to by their element ids."""

    def __init__(self, graph: Graph, progress: Progress, batch_rows: int = BATCH_ROWS) -> None:
        self.graph = graph
        self.progress = progress
        self._batch_rows = batch_rows

    def batches(self, activity: str, table: pa.Table) -> Iterator[pa.Table]:
        for start in range(0, len(table), self._batch_rows):
            self.progress(activity, start, len(table))
            yield table.slice(start, self._batch_rows)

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
        timed = [field.name for field in properties.schema if pa.types.is_timestamp(field.type)]
        for batch in self.batches(f"Writing {label} nodes", properties):
            # The driver takes longer to encode a time than the server takes to write its node.
            times = {name: pc.strftime(batch[name]).to_pylist() for name in timed}
            columns = batch.drop_columns(timed).to_pydict()
            created += self.graph.write(
                "load/create_nodes", labels=[label], count=len(batch), columns=columns, times=times, shared=shared
            )[0]["elements"]
        return pa.array(created, pa.string())

    def create_edges(self, edge_type: str, edges: pa.Table, /, **shared: Any) -> None:
        """`edges` has the columns start and end; any other becomes a property."""
        for batch in self.batches(f"Writing {edge_type} edges", edges):
            columns = batch.drop_columns(["start", "end"]).to_pydict()
            starts, ends = batch["start"].combine_chunks(), batch["end"].combine_chunks()
            self.connect("load/create_edges", starts, ends, type=edge_type, columns=columns, shared=shared)

    def connect(self, path: str, starts: pa.Array, ends: pa.Array, /, **parameters: Any) -> None:
        """Run a statement that creates an edge from each start to its end, given as places among `$elements`."""
        elements = pc.unique(pa.chunked_array([starts, ends]))
        parameters |= {
            "elements": elements.to_pylist(),
            "starts": pc.index_in(starts, elements).to_numpy().tolist(),
            "ends": pc.index_in(ends, elements).to_numpy().tolist(),
        }
        while True:
            try:
                [result] = self.graph.write(path, **parameters)
                break
            except TransientError as error:
                # The server has undone this batch to let another finish.
                if error.code != _DEADLOCK:
                    raise
        if result["created"] != len(starts):
            raise _changed_underfoot()


def _changed_underfoot() -> GraphError:
    return GraphError("Nodes that medkg loaded were deleted or copied by hand. Unload that data and load it again.")

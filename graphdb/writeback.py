"""Write a run's results into the graph, tagged with its name, and take them out again."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphdb.bulk import BulkWriter
from graphdb.catalog import Catalog
from graphdb.connection import Graph, Row
from graphdb.progress import Progress, silent


@dataclass(frozen=True)
class Edges:
    """A table of edges of one type. Its `start` and `end` are positions among the nodes of two sets."""

    type: str
    starts: str
    ends: str
    table: pd.DataFrame


@dataclass(frozen=True)
class Results:
    run: str
    cohort: str
    fingerprint: Mapping[str, str]
    """The digest of each load that the run was trained on."""
    properties: Mapping[str, Any]
    nodes: Mapping[str, Sequence[Any]]
    """The ids in each set: patients, visits, concepts, and codes as (kind, system, code)."""
    edges: Sequence[Edges]


def require_same_data(graph: Graph, run: str, fingerprint: Mapping[str, str]) -> None:
    remedy = "Load the same data again, or train a new run."
    Catalog(graph).require_unchanged(fingerprint, f"run {run} was trained on it", remedy)


def write(graph: Graph, results: Results, progress: Progress = silent) -> dict[str, int]:
    """Replace whatever the graph holds for this run. Returns the number of edges of each type."""
    with graph.sole_writer(progress):
        require_same_data(graph, results.run, results.fingerprint)
        bulk = BulkWriter(graph, progress)
        tables = [(edges.type, _with_elements(bulk, results, edges)) for edges in results.edges]
        progress("Removing earlier results", 0, None)
        _remove_named(graph, results.run)
        loads, digests = map(list, zip(*sorted(results.fingerprint.items()), strict=True))
        record = {"name": results.run, "cohort": results.cohort, "loads": loads, "digests": digests}
        graph.write("writeback/record", run={**results.properties, **record, "status": "unfinished"})
        written: Counter[str] = Counter()
        for edge_type, table in tables:
            bulk.create_edges(edge_type, table, run=results.run)
            written[edge_type] += len(table)
        graph.write("writeback/record", run={"name": results.run, "status": "complete"})
        return dict(written)


def remove(graph: Graph, run: str, progress: Progress = silent) -> bool:
    """Whether the graph held anything of this run."""
    with graph.sole_writer(progress):
        progress("Removing results", 0, None)
        return _remove_named(graph, run)


def remove_dependents(graph: Graph, load: str) -> list[str]:
    """Remove the results that rest on a load, and name their runs. The caller holds the writers' lock."""
    runs = [run for run in graph.read("writeback/runs") if load in run["loads"]]
    for run in runs:
        _remove(graph, run)
    return [run["name"] for run in runs]


def _remove_named(graph: Graph, name: str) -> bool:
    run = next((run for run in graph.read("writeback/runs") if run["name"] == name), None)
    if run:
        _remove(graph, run)
    return run is not None


def _remove(graph: Graph, run: Row) -> None:
    graph.write("writeback/record", run={"name": run["name"], "status": "unfinished"})
    for step in ("delete_rankings", "delete_attention", "delete_denoised", "forget"):
        graph.write(f"writeback/{step}", run=run["name"], cohort=run["cohort"])


def _with_elements(bulk: BulkWriter, results: Results, edges: Edges) -> pa.Table:
    table = pa.Table.from_pandas(edges.table.drop(columns=["start", "end"]), preserve_index=False)
    for column, node_set in (("start", edges.starts), ("end", edges.ends)):
        used, places = np.unique(edges.table[column].to_numpy(), return_inverse=True)
        ids = pa.table({"id": [results.nodes[node_set][position] for position in used]})
        elements = bulk.elements(f"Finding {node_set}", f"writeback/find_{node_set}", ids, cohort=results.cohort)
        table = table.append_column(column, elements.take(places))
    return table

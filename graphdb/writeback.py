"""Write a run's results into the graph, tagged with its name, and take them out again."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphdb.bulk import BulkWriter
from graphdb.catalog import Catalog
from graphdb.connection import Graph, Row
from graphdb.progress import Progress, silent

_EDGE_GROUPS = ("rankings", "attention", "denoised", "groups")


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
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By position, the codes that are groups of diagnoses: system, code, name, members and concepts."""


def require_same_data(graph: Graph, run: str, fingerprint: Mapping[str, str]) -> None:
    remedy = "Load the same data again, or train a new run."
    Catalog(graph).require_unchanged(fingerprint, f"run {run} was trained on it", remedy)


def write(graph: Graph, results: Results, progress: Progress = silent) -> dict[str, int]:
    """Replace whatever the graph holds for this run. Returns the number of edges of each type.

    Results are too large for one transaction. So earlier ones stay until the new are whole, under a draft's name.
    """
    with graph.sole_writer(progress):
        require_same_data(graph, results.run, results.fingerprint)
        bulk, draft = BulkWriter(graph, progress), _draft_of(results.run)
        _remove_named(graph, draft)
        name = draft if any(run["name"] == results.run for run in graph.read("writeback/runs")) else results.run
        _record(graph, results, name, "unfinished")
        groups = pa.Table.from_pandas(results.groups, preserve_index=False)
        created = bulk.elements("Writing groups", "writeback/create_groups", groups, run=name).to_pylist()
        nodes = _Nodes(bulk, results, dict(zip(results.groups.index, created, strict=True)))
        written: Counter[str] = Counter()
        for edges in results.edges:
            bulk.create_edges(edges.type, nodes.with_elements(edges), run=name)
            written[edges.type] += len(edges.table)
        if name == draft:
            _adopt_draft(graph, results, progress)
        _record(graph, results, results.run, "complete")
        return dict(written)


def remove(graph: Graph, run: str, progress: Progress = silent) -> bool:
    """Whether the graph held anything of this run."""
    with graph.sole_writer(progress):
        progress("Removing results", 0, None)
        return _remove_named(graph, run, _draft_of(run))


def remove_dependents(graph: Graph, load: str) -> list[str]:
    """Remove the results that rest on a load, and name their runs. The caller holds the writers' lock."""
    runs = [run for run in graph.read("writeback/runs") if load in run["loads"]]
    for run in runs:
        _remove(graph, run)
    return [run["name"] for run in runs]


def _draft_of(run: str) -> str:
    return f"{run} (draft)"  # no run's name has brackets


def _record(graph: Graph, results: Results, name: str, status: str) -> None:
    loads, digests = map(list, zip(*sorted(results.fingerprint.items()), strict=True))
    record = {"name": name, "cohort": results.cohort, "loads": loads, "digests": digests, "status": status}
    graph.write("writeback/record", run={**results.properties, **record})


def _adopt_draft(graph: Graph, results: Results, progress: Progress) -> None:
    progress("Replacing earlier results", 0, None)
    _remove_named(graph, results.run)
    _record(graph, results, results.run, "unfinished")
    for edges in _EDGE_GROUPS:
        graph.write(f"writeback/rename_{edges}", draft=_draft_of(results.run), run=results.run, cohort=results.cohort)
    graph.write("writeback/forget", run=_draft_of(results.run))


def _remove_named(graph: Graph, *names: str) -> bool:
    runs = [run for run in graph.read("writeback/runs") if run["name"] in names]
    for run in runs:
        _remove(graph, run)
    return bool(runs)


def _remove(graph: Graph, run: Row) -> None:
    graph.write("writeback/record", run={"name": run["name"], "status": "unfinished"})
    for edges in _EDGE_GROUPS:
        graph.write(f"writeback/delete_{edges}", run=run["name"], cohort=run["cohort"])
    graph.write("writeback/forget", run=run["name"])


@dataclass(frozen=True)
class _Nodes:
    bulk: BulkWriter
    results: Results
    groups: Mapping[int, str]

    def with_elements(self, edges: Edges) -> pa.Table:
        table = pa.Table.from_pandas(edges.table.drop(columns=["start", "end"]), preserve_index=False)
        for column, node_set in (("start", edges.starts), ("end", edges.ends)):
            used, places = np.unique(edges.table[column].to_numpy(), return_inverse=True)
            table = table.append_column(column, self._elements(node_set, used.tolist()).take(places))
        return table

    def _elements(self, node_set: str, positions: list[int]) -> pa.Array:
        known = dict(self.groups) if node_set == "codes" else {}
        wanted = [position for position in positions if position not in known]
        ids = pa.table({"id": [self.results.nodes[node_set][position] for position in wanted]})
        found = self.bulk.elements(f"Finding {node_set}", f"writeback/find_{node_set}", ids, cohort=self.results.cohort)
        known |= zip(wanted, found.to_pylist(), strict=True)
        return pa.array([known[position] for position in positions], pa.string())

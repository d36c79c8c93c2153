"""Where `ml` meets the database: data comes out as tensors, and results go back in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch_geometric.data import Data

from graphdb import writeback
from graphdb.catalog import Catalog
from graphdb.connection import Graph
from graphdb.extraction import CohortTables, read_cohort, read_file
from graphdb.neighbourhoods import Neighbourhoods, Scope
from graphdb.progress import Progress, silent
from graphdb.sources import Records
from graphdb.subgraph import visit_subgraph
from ml import checkpoint
from ml.arrays import incidence, owners
from ml.cohort import SEVERITIES, Cohort
from ml.errors import RunError
from ml.findings import Bounds, findings
from ml.knowledge import Edge, Reach, concept_graph
from ml.prediction import Prediction, predict
from ml.runs import Run


def visit_data(
    graph: Graph,
    visit: str,
    hops: int,
    *,
    cohort: str | None = None,
    sources: Sequence[str] = (),
    fan_out: int | None = None,
) -> Data:
    """A visit's subgraph, laid out as `concept_graph` says, with every triple in both directions.

    `is_seed` marks the concepts that the visit's diagnoses map to.
    """
    subgraph = visit_subgraph(graph, visit, hops, cohort=cohort, sources=sources, fan_out=fan_out)
    edges = chain.from_iterable(((s, p, o, False), (o, p, s, True)) for s, p, o in subgraph.edges)
    data = concept_graph(subgraph.nodes, edges)
    data.is_seed = torch.from_numpy(pd.Index(data.concepts).isin(subgraph.seeds))
    return data


class GraphStore:
    """One cohort, and the named knowledge sources or else all."""

    def __init__(self, graph: Graph, cohort: str | None = None, sources: Sequence[str] = ()) -> None:
        self._graph = graph
        self._catalog = Catalog(graph)
        self._cohort = self._catalog.cohort(cohort)
        self._sources = [load.name for load in self._catalog.complete("knowledge", sources)]

    def cohort(self) -> Cohort:
        return _in_memory(self._cohort.name, read_cohort(self._graph, self._cohort.name, self._sources))

    def edges(self, concepts: Sequence[str], reach: Reach) -> Iterator[Edge]:
        scope = Scope(self._sources, reach.fan_out, reach.predicates, concepts if reach.mapped_only else None)
        for concept, neighbourhood in Neighbourhoods(self._graph, scope).around(concepts, reach.hops).items():
            for neighbour, predicate, is_subject in zip(*neighbourhood, strict=True):
                yield neighbour, predicate, concept, not is_subject

    def fingerprint(self, *, with_knowledge: bool) -> dict[str, str]:
        loads = [self._cohort]
        if with_knowledge:
            loads += [*self._catalog.complete("knowledge", self._sources), *self._catalog.complete("map")]
        fingerprint = {load.name: str(load.digest) for load in loads}
        Catalog(self._graph).require_unchanged(fingerprint, "this command began", "Run it again.")
        return fingerprint


def _in_memory(name: str, tables: CohortTables, notes: Sequence[str] = ()) -> Cohort:
    visits, codes, pairs = tables.visits, tables.codes, tables.interactions
    patients, place = visits.groupby("patient", sort=False), pd.Index(codes["element"]).get_indexer
    rows, columns = owners(visits["codes"].map(len).to_numpy()), place(list(chain.from_iterable(visits["codes"])))
    levels = pd.Index(SEVERITIES).get_indexer(pairs["severity"]).astype(np.int8) + 1
    interactions = sparse.csr_array((levels, (place(pairs["one"]), place(pairs["other"]))), (len(codes), len(codes)))
    return Cohort(
        name,
        patients.size().index.tolist(),
        patients.size().to_numpy(np.int64),
        visits["visit"].tolist(),
        codes,
        incidence(rows, columns, (len(visits), len(codes))),
        visits["day"].to_numpy(np.float64),
        interactions.maximum(interactions.T).tocsr(),
        tables.classes,
        tuple(notes),
    )


def predict_records(
    run: Run, file: Path, top: int = 20, interaction_limit: float = 1, date_format: str | None = None
) -> Prediction:
    """Score the patients of a records file. They never enter the graph."""
    known = checkpoint.readable_codes(run)
    systems = dict(zip(known["system"], known["kind"], strict=True))
    strangers = _in_memory(file.name, *read_file(Records(file, date_format, systems, titles=False)))
    return predict(run, strangers, top, interaction_limit)


@dataclass(frozen=True)
class WritebackSummary:
    run: str
    written: dict[str, int]
    notes: list[str]


def write_back(graph: Graph, run: Run, bounds: Bounds | None = None, progress: Progress = silent) -> WritebackSummary:
    """Replace whatever the graph holds of this run."""
    config = run.config
    if config.get("control") == "shuffled":
        raise RunError(f"Run {run.name} was trained on a shuffled graph, whose edges must not pass for knowledge.")
    writeback.require_same_data(graph, run.name, config["fingerprint"])
    progress("Reading the cohort", 0, None)
    cohort = GraphStore(graph, config["cohort"]).cohort()
    progress("Scoring", 0, None)
    model = checkpoint.restore(run, cohort)
    tables, notes = findings(model, bounds or Bounds(), checkpoint.caution(run))
    cohort = model.task.cohort
    nodes = {
        "patients": cohort.patients,
        "visits": cohort.visits,
        "codes": cohort.code_keys.tolist(),
        "concepts": model.knowledge.graph.concepts,
    }
    metrics = run.read("metrics")
    properties = {
        **config["settings"],
        **config.get("design", {}),
        **{key: config[key] for key in ("model", "task", "preset", "seed", "started")},
        **metrics["test"],
        "edges_used": metrics["edges_used"],
        "notes": notes,
    }
    edges = [writeback.Edges(*table) for table in tables]
    results = writeback.Results(run.name, cohort.name, config["fingerprint"], properties, nodes, edges)
    return WritebackSummary(run.name, writeback.write(graph, results, progress), notes)

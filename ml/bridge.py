"""Where `ml` meets the database: data comes out as tensors, and results go back in."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch_geometric.data import Data

from graphdb import writeback
from graphdb.catalog import Catalog
from graphdb.connection import Graph
from graphdb.extraction import CohortTables, read_cohort, read_file
from graphdb.mapping.diagnosis_labels import diagnosis_labels
from graphdb.mapping.maps import Key
from graphdb.neighbourhoods import Neighbourhoods, Scope
from graphdb.progress import Progress, silent
from graphdb.selection import read_selection
from graphdb.sources import Records
from graphdb.subgraph import visit_subgraph
from ml import checkpoint, demographics, importance
from ml.arrays import Indices, incidence, owners
from ml.cohort import GROUP_COLUMNS, SEVERITIES, Cohort
from ml.design import DiagnosisLevel
from ml.errors import RunError
from ml.explaining import Explanation, explain
from ml.external import validate
from ml.findings import Bounds, diagnosis_groups, findings
from ml.knowledge import Edge, Reach, concept_graph
from ml.models.model import Model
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
    """One cohort, and the named knowledge sources or else all. With `patients`, only those are read."""

    def __init__(
        self, graph: Graph, cohort: str | None = None, sources: Sequence[str] = (), patients: list[str] | None = None
    ) -> None:
        self._graph, self._patients = graph, patients
        self._catalog = Catalog(graph)
        self._cohort, self._selection = self._catalog.cohort(cohort), self._catalog.selection(cohort)
        self._sources = [load.name for load in self._catalog.complete("knowledge", sources)]
        self.name, self.base = (self._selection or self._cohort).name, self._cohort.name

    @classmethod
    def of(cls, graph: Graph, run: Run, patients: list[str] | None = None) -> Self:
        """What the run was trained on, which must be unchanged."""
        fingerprint, loads = run.config["fingerprint"], Catalog(graph).loads
        writeback.require_same_data(graph, run.name, fingerprint)
        sources = [name for name in fingerprint if loads[name].kind == "knowledge"]
        return cls(graph, run.config["cohort"], sources, patients)

    def cohort(self, level: DiagnosisLevel = "given") -> Cohort:
        return with_groups(self._people, level)

    @cached_property
    def _people(self) -> Cohort:
        cohort = _in_memory(self.name, read_cohort(self._graph, self.base, self._sources, self._patients))
        if not self._selection or self._patients:
            return cohort
        return cohort.entering_at(read_selection(self._graph, self.name).index_visits.values())

    def edges(self, concepts: Sequence[str], reach: Reach) -> Iterator[Edge]:
        scope = Scope(self._sources, reach.fan_out, reach.predicates, concepts if reach.mapped_only else None)
        for concept, neighbourhood in Neighbourhoods(self._graph, scope).around(concepts, reach.hops).items():
            for neighbour, predicate, is_subject in zip(*neighbourhood, strict=True):
                yield neighbour, predicate, concept, not is_subject

    def triples(self, wanted: Sequence[tuple[str, str, str]]) -> list[dict[str, Any]]:
        """For each, its concepts' names, and the sources, pmids and sentence that it has."""
        return self._graph.read("extract/triples", triples=wanted, sources=self._sources)

    def fast_rp(self, ends: Indices, nodes: int, size: int) -> np.ndarray:
        from graphdb.analysis import fast_rp  # whose client is slow to import

        return fast_rp(self._graph, ends, nodes, size)

    def fingerprint(self, *, with_knowledge: bool) -> dict[str, str]:
        loads = [self._cohort, *filter(None, [self._selection])]
        if with_knowledge:
            loads += [*self._catalog.complete("knowledge", self._sources), *self._catalog.complete("map")]
        fingerprint = {load.name: str(load.digest) for load in loads}
        Catalog(self._graph).require_unchanged(fingerprint, "this command began", "Run it again.")
        return fingerprint


def _in_memory(name: str, tables: CohortTables, notes: Sequence[str] = ()) -> Cohort:
    visits, codes, pairs = tables.visits, tables.codes, tables.interactions
    counts, place = visits.groupby("patient", sort=False).size(), pd.Index(codes["element"]).get_indexer
    rows, columns = owners(visits["codes"].map(len).to_numpy()), place(list(chain.from_iterable(visits["codes"])))
    levels = pd.Index(SEVERITIES).get_indexer(pairs["severity"]).astype(np.int8) + 1
    interactions = sparse.csr_array((levels, (place(pairs["one"]), place(pairs["other"]))), (len(codes), len(codes)))
    return Cohort(
        name,
        counts.index.tolist(),
        counts.to_numpy(np.int64),
        visits["visit"].tolist(),
        codes.drop(columns="element"),
        incidence(rows, columns, (len(visits), len(codes))),
        visits["time"].to_numpy(np.float64),
        interactions.maximum(interactions.T).tocsr(),
        tables.classes,
        tuple(notes),
        visits[["age", "sex", "died"]],
        tables.is_dated,
    )


def with_groups(cohort: Cohort, level: str, other_labels: Collection[tuple[str, str]] = ()) -> Cohort:
    codes = [Key(system, code) for kind, system, code in cohort.code_keys if kind == "diagnosis"]
    labels = diagnosis_labels(codes, level, [Key(*label) for label in other_labels])
    return replace(cohort, groups=pd.DataFrame(labels, columns=GROUP_COLUMNS).astype({"recoded": bool}))


def as_read_by(run: Run, strangers: Cohort) -> Cohort:
    """With the groups that the run's labels need."""
    known = checkpoint.readable_codes(run)
    labels = list(known[known["kind"] == "diagnosis"][["system", "code"]].itertuples(index=False, name=None))
    return with_groups(strangers, checkpoint.design_of(run).diagnosis_level, labels)


def restored(graph: Graph, run: Run) -> Model:
    """The run's model, bound again to the cohort that it was trained on."""
    return checkpoint.restore(run, GraphStore.of(graph, run).cohort(checkpoint.design_of(run).diagnosis_level))


def evaluate_on(graph: Graph, run: Run, cohort: str) -> dict[str, Any]:
    """The run's report for another cohort. Patients that it has learned from are left out."""
    store, catalog, own = GraphStore(graph, cohort), Catalog(graph), run.config["cohort"]
    overlaps = own in catalog.loads and catalog.cohort(own).name == store.base
    return validate(run, as_read_by(run, store.cohort()), restored(graph, run).task if overlaps else None)


def explain_patient(
    graph: Graph, run: Run, patient: str, visit: str | None = None, top: int = 5, interaction_limit: float = 1
) -> Explanation:
    _require_real_graph(run)
    store = GraphStore.of(graph, run, [patient])
    cohort = store.cohort()
    if visit is not None:
        if visit not in cohort.visits:
            raise RunError(f"Patient {patient} has no visit {visit!r}. Choose from: {', '.join(cohort.visits)}.")
        cohort = cohort.with_visits(np.arange(cohort.visits.index(visit) + 1))
    model = checkpoint.restore_for(run, as_read_by(run, cohort))
    found = explain(run.name, model, checkpoint.caution(run), top, interaction_limit)
    paths = [path for prediction in found.predictions for path in prediction.paths if path.triple]
    for path, literature in zip(paths, store.triples([path.triple for path in paths if path.triple]), strict=True):
        path.literature.update(literature)
    return found


def importance_of(
    graph: Graph, runs: Sequence[Run], targets: Sequence[str], edges: int, progress: Progress = silent, **options: Any
) -> dict[str, Any]:
    """`options` are those of `importance.Study`."""
    importance.require_alike(runs)
    store = GraphStore.of(graph, runs[0])
    cohort = store.cohort(checkpoint.design_of(runs[0]).diagnosis_level)
    study = importance.Study([checkpoint.restore(run, cohort) for run in runs], targets, **options)
    return study.report(edges, store.triples, progress) | {"runs": [run.name for run in runs]}


def _require_real_graph(run: Run) -> None:
    if run.config.get("control") == "shuffled":
        raise RunError(f"Run {run.name} was trained on a shuffled graph, whose edges must not pass for knowledge.")


def predict_records(
    run: Run, file: Path, top: int = 20, interaction_limit: float = 1, date_format: str | None = None, **layout: Any
) -> Prediction:
    """Score the patients of a records file. They never enter the graph. `layout` is `columns` and `system`."""
    known = checkpoint.readable_codes(run).query(f"kind != '{demographics.KIND}'")
    systems = dict(zip(known["system"], known["kind"], strict=True))
    strangers = _in_memory(file.name, *read_file(Records(file, date_format, systems, titles=False, **layout)))
    return predict(run, as_read_by(run, strangers), top, interaction_limit)


@dataclass(frozen=True)
class WritebackSummary:
    run: str
    written: dict[str, int]
    notes: list[str]


def write_back(graph: Graph, run: Run, bounds: Bounds | None = None, progress: Progress = silent) -> WritebackSummary:
    """Replace whatever the graph holds of this run."""
    config = run.config
    _require_real_graph(run)
    progress("Reading the cohort", 0, None)
    model = restored(graph, run)
    progress("Scoring", 0, None)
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
    base = Catalog(graph).cohort(cohort.name).name
    properties["selection"] = None if base == cohort.name else cohort.name
    results = writeback.Results(
        run.name, base, config["fingerprint"], properties, nodes, edges, diagnosis_groups(cohort)
    )
    return WritebackSummary(run.name, writeback.write(graph, results, progress), notes)

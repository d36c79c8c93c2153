"""What drove one patient's top predictions: their own codes, and edges from those codes.

A driver is found by taking it away and scoring again. So it is what the score rests on, and says nothing of causes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from ml import checkpoint
from ml.arrays import Indices, chunks
from ml.cohort import Cohort
from ml.knowledge import CODE_PREDICATES
from ml.models.diffkg.base import ADDED_PREDICATE, DenoisingModel
from ml.models.graph.removal import Triples, without
from ml.models.har import Har
from ml.models.model import Model
from ml.prescribing import Caution
from ml.ranked import ranked_table
from ml.report import UNCHECKED
from ml.tasks import Diagnosis, VisitTask

_SHOWN = 3
_MOST_CODES_TRIED = 200
_VISITS_AT_ONCE = 2000
_NOTICEABLE = 0.05
"""A code drives a score if that falls by this share without it."""


@dataclass(frozen=True)
class _Own:
    code: str
    name: str


@dataclass(frozen=True)
class Driver(_Own):
    fall: float
    """Of the score, without this code in any visit."""


@dataclass(frozen=True)
class Path(_Own):
    """From a code of the patient's to the predicted one."""

    predicate: str
    inverse: bool
    """The triple points the other way, from the predicted code."""
    triple: tuple[str, str, str] | None
    """By concepts' ids. None for an edge that is not from the literature."""
    weights: dict[str, Any]
    """HAR's attention and what the score loses without the triple, or DiffKG's score and status."""
    literature: dict[str, Any] = field(default_factory=dict)
    """subject and object by name, sources, evidence, pmids and sentence"""


@dataclass(frozen=True)
class Explained:
    rank: int
    system: str
    code: str
    name: str
    score: float
    chosen: bool | None
    interacts_with: str | None
    had_in_visits: int
    drivers: list[Driver]
    paths: list[Path]


@dataclass(frozen=True)
class Explanation:
    run: str
    task: str
    patient: str
    visits: list[dict[str, Any]]
    """visit, time and codes. The prediction is for, or follows, the last."""
    predictions: list[Explained]
    notes: list[str]


def explain(
    run: str, model: Model, caution: Caution | None, top: int = 5, limit: float = 1, kind: str | None = None
) -> Explanation:
    """`model` is bound to one patient. A chosen drug is explained whatever its rank. `kind` keeps only such codes."""
    task, cohort = model.task, model.task.cohort
    is_last = np.arange(len(cohort.visits)) == len(cohort.visits) - 1 if isinstance(task, VisitTask) else None
    ranked = ranked_table(model, np.arange(1), len(task.vocabulary), caution, limit, only=is_last)
    ranked = ranked[cohort.codes["kind"].to_numpy()[ranked["code"]] == kind] if kind else ranked
    ranked = ranked.assign(rank=np.arange(len(ranked)) + 1)
    ranked = ranked[(ranked["rank"] <= top) | ranked.get("chosen", False)]
    columns = pd.Index(task.vocabulary).get_indexer(ranked["code"])
    seen = task.latest if isinstance(task, VisitTask) else cohort.records
    seen = seen if cohort.recodings is None else (seen + cohort.recodings).sign()
    own = pd.unique(seen.indices[::-1])
    own = own[np.isin(own, task.readable)]
    tried = own[:_MOST_CODES_TRIED]
    falls = ranked["score"].to_numpy() - _scores_without(model, tried)[:, columns]
    codes, paths, predictions = cohort.codes, _Paths(model, own), []
    for place, row in enumerate(ranked.to_dict("records")):
        strongest = np.argsort(-falls[:, place], kind="stable")[:_SHOWN]
        drivers = [
            Driver(codes["code"].iloc[tried[one]], codes["name"].iloc[tried[one]], float(falls[one, place]))
            for one in strongest
            if falls[one, place] > _NOTICEABLE * abs(row["score"])
        ]
        flags = None if pd.isna(row.get("interacts_with")) else row["interacts_with"]
        system, code, name = codes.iloc[row["code"]][["system", "code", "name"]]
        had, leading = int(seen[:, [row["code"]]].sum()), paths.to(columns[place])
        predictions.append(
            Explained(row["rank"], system, code, name, row["score"], row.get("chosen"), flags, had, drivers, leading)
        )
    notes = [UNCHECKED] if caution and not task.severities.nnz else []
    if len(own) > len(tried):
        notes.append(f"Only the patient's {len(tried)} latest codes were tried as drivers.")
    return Explanation(run, task.name, cohort.patients[0], list(_visits(cohort)), predictions, notes)


def _visits(cohort: Cohort) -> Iterator[dict[str, Any]]:
    for place, (visit, time) in enumerate(zip(cohort.visits, cohort.times.tolist(), strict=True)):
        codes = cohort.codes.iloc[cohort.records[[place]].indices][["kind", "code", "name"]].sort_values(
            ["kind", "code"]
        )
        shown = str(np.datetime64(int(time // 1), "D")) if cohort.is_dated else f"{time:g}"
        yield {"visit": visit, "time": shown, "codes": codes.to_dict("records")}


@torch.no_grad()
def _scores_without(model: Model, codes: Indices) -> np.ndarray:
    """codes x the vocabulary, from a copy of the patient for each, who never had it."""
    task, cohort = model.task, model.task.cohort
    if not len(codes):
        return np.empty((0, len(task.vocabulary)))
    length = len(cohort.visits)
    visits = np.tile(np.arange(length), len(codes))

    def lacking(matrix: sparse.csr_array) -> sparse.csr_array:
        copies = matrix[visits]
        copies.data[copies.indices == np.repeat(np.repeat(codes, length), np.diff(copies.indptr))] = 0
        copies.eliminate_zeros()
        return copies

    copies = replace(
        cohort.with_visits(visits),
        patients=cohort.patients * len(codes),
        visit_counts=np.full(len(codes), length),
        records=lacking(cohort.records),
        recodings=None if cohort.recodings is None else lacking(cohort.recodings),
    )
    bound = checkpoint.rebound(model, task.unsplit(copies, task.vocabulary, task.context))
    step = length if isinstance(task, VisitTask) else 1
    batches = chunks(np.arange(len(codes)), max(_VISITS_AT_ONCE // length, 1))
    return torch.cat([scores[step - 1 :: step].clone() for scores in bound.scores(batches)]).numpy()


class _Paths:
    """The edges that the model read between the patient's own codes and a prediction."""

    @torch.no_grad()
    def __init__(self, model: Model, own: Indices) -> None:
        self._model, self._codes, self._triples = model, model.task.cohort.codes, Triples(model.knowledge)
        self._own = np.flatnonzero(np.isin(model.task.readable, own))
        if isinstance(model, Har):
            edges = model.attention(np.arange(1))
            edges = edges[edges["weight"] >= edges.groupby("visit")["weight"].transform("max") / 100]  # as `why` does
            edges = edges.assign(triple=self._triples.attended(edges))
            self._edges = edges.sort_values("visit").drop_duplicates(["code", "triple"], keep="last")
        elif isinstance(model, DenoisingModel) and model.settings.denoise:
            self._edges = model.denoised_triples().query("status != 'dropped'")
        else:
            self._edges = None

    def to(self, label: int) -> list[Path]:
        if self._edges is None:
            return []
        return list(self._attended(label) if isinstance(self._model.task, Diagnosis) else self._denoised(label))

    @torch.no_grad()
    def _attended(self, label: int) -> Iterator[Path]:
        model, edges = self._model, self._edges
        assert isinstance(model, Har)
        edges = edges[edges["concept"].isin(model.knowledge.links[[label]].indices) & (edges["code"] != label)]
        for edge in edges.nlargest(_SHOWN, "weight").to_dict("records"):
            ids, lacking = self._triples.ids(edge["triple"]), without(model, self._triples.of_edges == edge["triple"])
            before, after = (float(next(one.scores([np.arange(1)]))[-1, label]) for one in (model, lacking))
            weights = {name: edge[name] for name in ("weight", "relation_weight", "node_weight")}
            inverse = ids[0] == model.knowledge.graph.concepts[edge["concept"]]
            yield Path(*self._named(edge["code"]), ids[1], inverse, ids, weights | {"fall": before - after})

    def _denoised(self, label: int) -> Iterator[Path]:
        model, edges = self._model, self._edges
        assert isinstance(model, DenoisingModel)
        others = edges["subject"] + edges["object"] - label
        edges = edges.assign(code=others)[edges[["subject", "object"]].eq(label).any(axis=1) & others.isin(self._own)]
        edges = edges.assign(predicate=np.array([*model.graph.predicates, ADDED_PREDICATE])[edges["predicate"]])
        edges = edges.assign(is_ours=edges["predicate"].isin([*CODE_PREDICATES, ADDED_PREDICATE]))
        edges = edges.sort_values(["is_ours", "score"], ascending=[True, False])
        edges = edges[~(edges["is_ours"] & edges.duplicated("is_ours"))]  # one of those is enough
        for edge in edges[:_SHOWN].to_dict("records"):
            triple = (
                None if edge["is_ours"] else self._triple_between(edge["subject"], edge["predicate"], edge["object"])
            )
            weights = {"score": edge["score"], "status": edge["status"]}
            yield Path(*self._named(edge["code"]), edge["predicate"], bool(edge["subject"] == label), triple, weights)

    def _triple_between(self, one: int, predicate: str, other: int) -> tuple[str, str, str]:
        knowledge, (subjects, predicates, objects) = self._model.knowledge, self._triples.table.T
        fits = np.isin(subjects, knowledge.links[[one]].indices) & np.isin(objects, knowledge.links[[other]].indices)
        return self._triples.ids(int(np.argmax(fits & (predicates == knowledge.graph.predicates.index(predicate)))))

    def _named(self, readable: int) -> tuple[str, str]:
        code, name = self._codes.iloc[self._model.task.readable[readable]][["code", "name"]]
        return code, name

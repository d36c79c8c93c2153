"""What a trained model has to show, as bounded tables of edges."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from ml.arrays import Indices, owners
from ml.evaluation import in_batches, rank
from ml.metrics import NO_CODE
from ml.models.diffkg import DiffKg
from ml.models.har import Har
from ml.models.model import Model
from ml.tasks import Fold

LARGE_COHORT = 2_000
ADDED_PREDICATE = "SUGGESTED_BY_MODEL"


@dataclass(frozen=True)
class Bounds:
    top: int = 20
    """Ranks for each visit or patient."""
    attended: int = 10
    """A visit's strongest edges, and again as many of the strongest that lead to one of its predictions."""
    everyone: bool = False
    """Otherwise a cohort of more than LARGE_COHORT patients is cut down to its test split."""


class EdgeTable(NamedTuple):
    """`start` and `end` are positions among the cohort's patients, visits or codes, or the run's concepts."""

    type: str
    starts: str
    ends: str
    table: pd.DataFrame


def findings(model: Model, bounds: Bounds) -> tuple[list[EdgeTable], list[str]]:
    """The tables, and notes on what they leave out."""
    task, folds = model.task, model.task.patient_folds
    patients, notes = np.arange(len(folds)), []
    if len(folds) > LARGE_COHORT and not bounds.everyone:
        patients = np.flatnonzero(folds == Fold.TEST)
        notes.append(f"Left out the {len(folds) - len(patients):,} patients outside the test split (--all adds them).")
    if len(task.vocabulary) > bounds.top:
        notes.append(f"Left out the ranks below {bounds.top} (--top).")
    rankings = _rankings(model, patients, bounds.top)
    tables = [EdgeTable("PREDICTED" if task.name == "diagnosis" else "RECOMMENDED", task.cases_are, "codes", rankings)]
    if isinstance(model, Har):
        attended, left_out = _attention(model, patients, rankings, bounds.attended)
        tables.append(EdgeTable("ATTENDS", "codes", "concepts", attended))
        if left_out:
            notes.append(f"Left out {left_out:,} attended edges past each visit's top {bounds.attended} (--attended).")
    if isinstance(model, DiffKg):
        tables += _denoised(model)
    return tables, notes


def _rankings(model: Model, patients: Indices, top: int) -> pd.DataFrame:
    task = model.task
    cases, codes, scores = rank(model, patients, Fold.TEST, top)
    owner = owners(task.cohort.visit_counts)[cases] if task.cases_are == "visits" else cases
    rows, ranks = np.nonzero(codes != NO_CODE)
    splits = pd.array([fold.name.lower() for fold in Fold], "string").take(task.patient_folds[owner[rows]])
    columns = {"start": cases[rows], "end": codes[rows, ranks], "rank": ranks + 1, "score": scores[rows, ranks]}
    return pd.DataFrame(columns | {"split": splits})


@torch.no_grad()
def _attention(model: Har, patients: Indices, rankings: pd.DataFrame, most: int) -> tuple[pd.DataFrame, int]:
    task, graph = model.task, model.knowledge.graph
    codes, concepts = model.knowledge.links.nonzero()
    predicted = rankings.merge(pd.DataFrame({"end": task.vocabulary[codes], "concept": concepts}))
    predicted_pairs = pd.Index(np.unique(predicted["start"] * graph.num_nodes + predicted["concept"]))
    parts, total = [], 0
    for batch in in_batches(model, patients):
        edges = model.attention(batch).sort_values(["visit", "weight"], ascending=[True, False])
        total += len(edges)
        leads = predicted_pairs.get_indexer(edges["visit"] * graph.num_nodes + edges["concept"]) >= 0
        strongest = edges.groupby("visit").cumcount() < most
        parts.append(edges[strongest | (leads & (edges.groupby(["visit", leads]).cumcount() < most))])
    edges = pd.concat(parts, ignore_index=True)
    backward, predicates = model.knowledge.decode(edges["relation"].to_numpy())
    table = edges[["weight", "relation_weight", "node_weight"]].assign(
        start=task.vocabulary[edges["code"]],
        end=edges["concept"],
        visit=pd.Index(task.cohort.visits)[edges["visit"]],
        layer=model.settings.hops,
        predicate=pd.Index(graph.predicates)[predicates],
        inverse=backward == 0,  # attention runs against the message
        via=pd.Index(graph.concepts)[edges["via"]],
    )
    return table, total - len(table)


def _denoised(model: DiffKg) -> list[EdgeTable]:
    triples = model.denoised_triples()
    positions = np.concatenate([model.task.vocabulary, model.graph.concepts])
    node_sets = np.repeat(["codes", "concepts"], [model.graph.items, len(model.graph.concepts)])
    table = triples[["score", "status"]].assign(
        start=positions[triples["subject"]],
        end=positions[triples["object"]],
        predicate=pd.Index([*model.knowledge.graph.predicates, ADDED_PREDICATE])[triples["predicate"]],
    )
    groups = table.groupby([node_sets[triples["subject"]], node_sets[triples["object"]]])
    return [EdgeTable("DENOISED", starts, ends, part) for (starts, ends), part in groups]

"""What a trained model has to show, as bounded tables of edges."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from ml import demographics
from ml.arrays import Indices
from ml.cohort import Cohort
from ml.evaluation import in_batches
from ml.models.diffkg import DenoisingModel
from ml.models.har import Har
from ml.models.model import Model
from ml.prescribing import Caution
from ml.ranked import ranked_table
from ml.report import UNCHECKED
from ml.tasks import Fold, VisitTask

LARGE_COHORT = 2_000


@dataclass(frozen=True)
class Bounds:
    top: int = 20
    """Ranks for each visit or patient."""
    attended: int = 10
    """A visit's strongest edges, and again as many of the strongest that lead to one of its predictions."""
    everyone: bool = False
    """Otherwise a cohort of more than LARGE_COHORT patients is cut down to its test split."""
    interaction_limit: float = 1
    """How often a chosen set's drugs may interact, as a multiple of the rate in real prescriptions."""


class EdgeTable(NamedTuple):
    """`start` and `end` are positions among the cohort's patients, visits or codes, or the run's concepts."""

    type: str
    starts: str
    ends: str
    table: pd.DataFrame


def findings(model: Model, bounds: Bounds, caution: Caution | None = None) -> tuple[list[EdgeTable], list[str]]:
    """The tables, and notes on what they leave out."""
    task, folds = model.task, model.task.patient_folds
    patients, notes = np.arange(len(folds)), []
    if len(folds) > LARGE_COHORT and not bounds.everyone:
        patients = np.flatnonzero(folds == Fold.TEST)
        notes.append(f"Left out the {len(folds) - len(patients):,} patients outside the test split (--all adds them).")
    if len(task.vocabulary) > bounds.top:
        notes.append(f"Left out the ranks below {bounds.top} (--top).")
    rankings = _rankings(model, patients, bounds, caution)
    if caution and not task.severities.nnz:
        notes.append(UNCHECKED)
    tables = [EdgeTable("PREDICTED" if task.name == "diagnosis" else "RECOMMENDED", task.cases_are, "codes", rankings)]
    if isinstance(model, Har):
        attended, left_out = _attention(model, patients, rankings, bounds.attended)
        tables.append(EdgeTable("ATTENDS", "codes", "concepts", attended))
        if left_out:
            notes.append(f"Left out {left_out:,} attended edges past each visit's top {bounds.attended} (--attended).")
    if isinstance(model, DenoisingModel):
        tables += [_between_nodes(task.cohort, EdgeTable("DENOISED", *part)) for part in model.denoised_edges()]
    return tables, notes


def _between_nodes(cohort: Cohort, edges: EdgeTable) -> EdgeTable:
    """Age and sex are codes only to a model."""
    others, table = np.flatnonzero(cohort.codes["kind"] == demographics.KIND), edges.table
    for column, node_set in (("start", edges.starts), ("end", edges.ends)):
        table = table[~table[column].isin(others)] if node_set == "codes" else table
    return edges._replace(table=table)


def diagnosis_groups(cohort: Cohort) -> pd.DataFrame:
    """By position, the labels that stand for groups of diagnoses, with the system and code of their members."""
    members: dict[tuple[str, ...], list[list[str]]] = {}
    for system, code, *label, _, is_recoding in cohort.groups.itertuples(index=False):
        if not is_recoding:
            members.setdefault(("diagnosis", *label), []).append([system, code])
    codes = cohort.codes.assign(members=[members.get(key) for key in cohort.code_keys])
    return codes.dropna(subset="members")[["system", "code", "name", "members", "concepts"]]


def _rankings(model: Model, patients: Indices, bounds: Bounds, caution: Caution | None) -> pd.DataFrame:
    is_case = ~model.task.cohort.fact("before_index") if isinstance(model.task, VisitTask) else None
    table = ranked_table(model, patients, bounds.top, caution, bounds.interaction_limit, only=is_case)
    folds = model.task.patient_folds[model.task.owners(table["case"].to_numpy())]
    splits = pd.array([fold.name.lower() for fold in Fold], "string").take(folds)
    return table.rename(columns={"case": "start", "code": "end"}).assign(split=splits)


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
        layer=model.settings.depth,
        predicate=pd.Index(graph.predicates)[predicates],
        inverse=backward == 0,  # attention runs against the message
        via=pd.Index(graph.concepts)[edges["via"]],
    )
    return table, total - len(table)

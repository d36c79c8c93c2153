"""HAR's tables 2 to 6, and its lambda curve."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from ml.cohort import Cohort
from ml.design import STANDARD
from ml.errors import RunError
from ml.metrics import CUTOFFS, GROUPS
from ml.options import require_choice
from ml.studies.lab import Lab
from ml.studies.papers import published
from ml.studies.papers.protocol import Budget, Cell, Planned, Reproduction, Table, measured, objection_to, sizes

_MIMIC_IV_FEWEST_PATIENTS = 150_000
_STATISTICS = (
    "patients", "visits", "codes", "visits a patient", "most visits", "codes a visit", "most codes a visit",
)  # fmt: skip
_VARIANTS = {"HAR-R": "relation-only", "HAR-N": "node-only", "HAR-no-state": "no-state"}
_AT_20 = ("precision@20", "accuracy@20")


def reproduce_har(lab: Lab, budget: Budget, names: Sequence[str] = ()) -> Reproduction:
    """The named tables, or all."""
    for name in names:
        require_choice("--table", name, ["2", *_TABLES])
    systems = set(lab.cohort.codes["system"])
    dataset = "MIMIC-IV" if {"icd9cm", "icd10cm"} <= systems else "MIMIC-III"
    only_icd9 = dataset == "MIMIC-IV" and len(lab.cohort.patients) >= _MIMIC_IV_FEWEST_PATIENTS
    lab = lab.narrowed_to(har_cohort(lab.cohort, only_icd9=only_icd9))
    counts = list(zip(_STATISTICS, _statistics(lab.cohort), published.HAR_COHORTS[dataset], strict=True))
    objection = objection_to(lab.cohort.name, f"the paper's {dataset}", counts[:3], budget)

    tables = []
    if "2" in names or not names:
        cells = [Cell(statistic, "count", ours, theirs) for statistic, ours, theirs in counts]
        tables.append(Table("2", f"Table 2: the cohort. Published: {dataset}", 2, not objection, cells))
    plans = {name: list(plan(dataset)) for name, (_, plan) in _TABLES.items() if name in names or not names}
    for name, cells in measured(lab, plans, budget, "diagnosis", STANDARD, scale=100).items():
        source = dataset if name in ("3", "4") else "MIMIC-III"
        title = f"{_TABLES[name][0]}, in percent. Published: {source}"
        tables.append(Table(name, title, 2, not objection and source == dataset, cells))
    notes = [
        objection or f"The cohort has the size of the paper's {dataset}. If it is that, and the knowledge is SemMedDB, "
        f"the figures published for {dataset} are comparable.",
        f"As in the paper, only {'ICD-9 ' * only_icd9}diagnoses that map to a concept are read and scored.",
    ]  # fmt: skip
    if "lambda" in plans:
        notes.append("The paper only draws its lambda curve. It reports a gain from 0 to 0.9, and a sharp fall at 1.")
    return Reproduction("har", lab.cohort.name, lab.fingerprint, budget.seeds, not objection, tables, notes)


def har_cohort(cohort: Cohort, *, only_icd9: bool = False) -> Cohort:
    """Diagnoses that map to a concept, the visits that have one, and the patients who have two such visits."""
    codes = cohort.codes
    stays = (codes["kind"] == "diagnosis") & (codes["concepts"].map(len) > 0)
    stays &= (codes["system"] == "icd9cm") | (not only_icd9)
    records = (cohort.records @ sparse.diags_array(stays.to_numpy(np.float32))).tocsr()
    has_codes = np.diff(records.indptr) > 0
    returns = np.add.reduceat(has_codes, cohort.first_visits) > 1
    if not returns.any():
        raise RunError(
            f"The paper keeps patients with two visits whose diagnoses map to a concept, and {cohort.name} has none. "
            "See `kg status`, and load a knowledge graph and a concept map."
        )
    visits = np.flatnonzero(has_codes & np.repeat(returns, cohort.visit_counts))
    return replace(cohort, records=records).with_visits(visits)


def _statistics(cohort: Cohort) -> list[float]:
    visits, codes = cohort.visit_counts, np.diff(cohort.records.indptr)
    spreads = [float(visits.mean()), int(visits.max()), float(codes.mean()), int(codes.max())]
    return [*sizes(cohort).values(), len(np.unique(cohort.records.indices)), *spreads]


def _on_backbones(table: published.Printed, columns: dict[str, list[str]]) -> Iterator[Planned]:
    for row, figures in table.items():
        model, changes = _model("HAR" if row.startswith("HAR-") else "Vanilla", row.removeprefix("HAR-"))
        for (column, metrics), figure in zip(columns.items(), figures, strict=True):
            yield Planned(row, column, model, changes, metrics, figure)


def _model(encoder: str, backbone: str) -> tuple[str, dict[str, Any]]:
    """From the paper's names to ours."""
    if encoder == "Vanilla":
        return backbone.lower(), {}
    if encoder in _VARIANTS:
        return "har", {"backbone": backbone.lower(), "ablation": _VARIANTS[encoder]}
    return encoder.lower(), {"backbone": backbone.lower()}


def _table_3(dataset: str) -> Iterator[Planned]:
    metrics = [f"precision@{k}" for k in CUTOFFS]
    return _on_backbones(published.HAR_TABLE_3[dataset], {name: [name] for name in metrics} | {"mean": metrics})


def _table_4(dataset: str) -> Iterator[Planned]:
    groups = {f"{20 * group}-{20 * group + 20}": [f"fifth{group + 1}/accuracy@20"] for group in range(GROUPS)}
    return _on_backbones(published.HAR_TABLE_4[dataset], groups | {"overall": ["accuracy@20"]})


def _table_5(dataset: str) -> Iterator[Planned]:
    for row, figures in published.HAR_TABLE_5.items():
        for metric, figure in zip(("precision@10", "accuracy@10", *_AT_20), figures, strict=True):
            yield Planned(row, metric, *_model(row, "LSTM"), [metric], figure)


def _table_6(dataset: str) -> Iterator[Planned]:
    columns = list(product(("LSTM", "RETAIN", "RAIM", "StageNet"), _AT_20))
    for row, figures in published.HAR_TABLE_6.items():
        for (backbone, metric), figure in zip(columns, figures, strict=True):
            yield Planned(row, f"{backbone} {metric}", *_model(row, backbone), [metric], figure)


def _lambda_curve(dataset: str) -> Iterator[Planned]:
    for tenths, metric in product(range(11), _AT_20):
        yield Planned(f"lambda {tenths / 10}", metric, "har", {"self_weight": tenths / 10}, [metric], None)


_TABLES: dict[str, tuple[str, Callable[[str], Iterator[Planned]]]] = {
    "3": ("Table 3: visit-level precision", _table_3),
    "4": ("Table 4: accuracy@20 from the rarest codes to the commonest", _table_4),
    "5": ("Table 5: models that read the knowledge graph, on an LSTM", _table_5),
    "6": ("Table 6: ablations", _table_6),
    "lambda": ("Figure 4: HAR on an LSTM as lambda varies", _lambda_curve),
}

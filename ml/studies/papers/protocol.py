"""What the protocols share: tables that are planned cell by cell, then measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ml.cohort import Cohort
from ml.design import Design
from ml.experiment import Experiment
from ml.studies.lab import Lab
from ml.studies.lineup import BASELINES

_TOLERANCE = 0.1
"""How far a cohort's counts may be from the published ones, and still pass for the same cohort."""


@dataclass(frozen=True)
class Cell:
    row: str
    column: str
    ours: float | None
    published: float | None


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    decimals: int
    comparable: bool
    cells: list[Cell]


@dataclass(frozen=True)
class Reproduction:
    paper: str
    cohort: str
    fingerprint: dict[str, str]
    seeds: int
    comparable: bool
    tables: list[Table]
    notes: list[str]


@dataclass(frozen=True)
class Budget:
    seeds: int = 1
    epochs: int | None = None
    device: str | None = None


class Planned(NamedTuple):
    row: str
    column: str
    model: str
    changes: dict[str, Any]
    metrics: Sequence[str]
    """The cell is their mean."""
    published: float | None

    @property
    def label(self) -> str:
        return ", ".join([self.model, *(f"{name}={value}" for name, value in self.changes.items())])


def sizes(cohort: Cohort) -> dict[str, int]:
    return {"patients": len(cohort.patients), "visits": len(cohort.visits)}


def objection_to(name: str, theirs: str, counts: Sequence[tuple[str, float, float]], budget: Budget) -> str | None:
    """Why our figures cannot be held against the published ones, if so."""
    off = [f"{ours:,} {what} for {goal:,}" for what, ours, goal in counts if abs(ours - goal) > _TOLERANCE * goal]
    if off:
        return f"The figures are not comparable: {name} is not {theirs}, with {', '.join(off)}."
    return "The figures are not comparable: --epochs changes the protocol." if budget.epochs else None


def measured(
    lab: Lab, plans: dict[str, list[Planned]], budget: Budget, task: str, design: Design, scale: float
) -> dict[str, list[Cell]]:
    def experiment(cell: Planned) -> Experiment:
        changes = cell.changes | ({"epochs": budget.epochs} if budget.epochs else {})
        preset = "default" if cell.model in BASELINES else "paper"
        return Experiment(cell.model, task, preset, device=budget.device, changes=changes, design=design)

    def ours(cell: Planned) -> float | None:
        mean = fmean(run.value(metric) for run in results[cell.label] for metric in cell.metrics)
        return None if np.isnan(mean) else scale * mean

    runs = {cell.label: cell for plan in plans.values() for cell in plan}
    results = lab.repeat({label: experiment(cell) for label, cell in runs.items()}, budget.seeds)
    return {name: [Cell(c.row, c.column, ours(c), c.published) for c in plan] for name, plan in plans.items()}

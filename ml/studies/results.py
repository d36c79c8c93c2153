"""What a study keeps of a run: enough to work out every metric for any resample of the patients, and no weights."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np

from ml.arrays import incidence
from ml.evaluation import Outcomes, caution_of, outcomes
from ml.experiment import Experiment
from ml.files import draft_of
from ml.knowledge import Knowledge
from ml.models.model import Model
from ml.prescribing import Caution
from ml.tasks import Fold, Medication, Task
from ml.trainer import Progress, fit


@dataclass(frozen=True)
class Result:
    validation: float
    """The task's watched metric."""
    edges_used: int
    seconds: float
    metrics: list[str]
    """Named as `recall@20` over all codes, and as `rare/recall@20` for a part."""
    sums: np.ndarray
    """test patients x (numerator, denominator) x metrics. Empty where the run was only validated."""

    def sums_of(self, metrics: Sequence[str]) -> np.ndarray:
        return self.sums[:, :, [self.metrics.index(metric) for metric in metrics]]

    def value(self, metric: str) -> float:
        """NaN if it applies to no case."""
        numerator, denominator = self.sums_of([metric]).sum(axis=0).ravel().tolist()
        return float(numerator / denominator) if denominator else math.nan

    def write(self, path: Path) -> None:
        with draft_of(path) as draft:
            np.savez_compressed(draft, **vars(self))

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if it is missing or damaged, since it can be made again."""
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                return cls(**{name: array if name == "sums" else array.tolist() for name, array in arrays.items()})
        except FileNotFoundError, EOFError, ValueError, BadZipFile:
            return None


def train(experiment: Experiment, task: Task, knowledge: Knowledge, fold: Fold, progress: Progress) -> Result:
    """With the validation fold, the test fold is never scored."""
    start = time.perf_counter()
    model = experiment.untrained(task, knowledge)
    fit(model, progress)
    caution = caution_of(model, experiment.design.severity) if isinstance(task, Medication) else None
    validation = outcomes(model, Fold.VALIDATION, caution).values()[task.watched]
    metrics, sums = _by_patient(outcomes(model, fold, caution)) if fold == Fold.TEST else ([], np.empty((0, 2, 0)))
    return Result(validation, model.edges_used, time.perf_counter() - start, metrics, sums)


def tested(model: Model, caution: Caution | None) -> Result:
    """Of a model that was trained elsewhere."""
    return Result(math.nan, model.edges_used, 0, *_by_patient(outcomes(model, Fold.TEST, caution)))


def _by_patient(measured: Outcomes) -> tuple[list[str], np.ndarray]:
    ratios = {
        name if part == "all" else f"{part}/{name}": ratio
        for part, named in measured.ratios.items()
        for name, ratio in named.items()
    }
    for name, groups in measured.by_frequency.items():
        ratios |= {f"fifth{number}/{name}": ratio for number, ratio in enumerate(groups, 1)}
    patients, owners = np.unique(measured.patients, return_inverse=True)
    cases_of = incidence(owners, np.arange(len(owners)), (len(patients), len(owners)))
    return list(ratios), np.stack([cases_of @ np.column_stack(ratio).astype(float) for ratio in ratios.values()], 2)

"""One run from start to finish: options, data, training, measurement, run folder."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Protocol

import numpy as np
import torch

from ml import checkpoint
from ml.cohort import Cohort
from ml.errors import RunError
from ml.evaluation import rankings_and_truth
from ml.knowledge import Edge, Knowledge, Reach
from ml.metrics import accuracy_by_frequency, ranking_metrics
from ml.models import MODELS
from ml.models.backbones import BACKBONES
from ml.models.frequency import Frequency
from ml.models.model import Model, Settings
from ml.runs import FORMAT_VERSION, Run, Runs
from ml.tasks import TASKS, Fold, Task
from ml.trainer import Epoch, Progress, best_of, choose_device, fit, silent

_FEW_CASES = 100


class Store(Protocol):
    """Where a run's data comes from."""

    def cohort(self) -> Cohort: ...

    def edges(self, concepts: Sequence[str], reach: Reach) -> Iterable[Edge]:
        """The edges that carry messages to these concepts."""

    def fingerprint(self, *, with_knowledge: bool) -> dict[str, str]:
        """A digest for each load that was read."""


@dataclass(frozen=True)
class Experiment:
    model: str
    task: str | None = None
    preset: str = "default"
    seed: int = 0
    device: str | None = None
    changes: Mapping[str, Any] = field(default_factory=dict)
    """Settings that differ from the preset's, such as epochs or hops."""

    def __post_init__(self) -> None:
        _require("MODEL", self.model, MODELS)
        kind = MODELS[self.model]
        if self.model == "diffkg" and self.task is None:  # its default is reserved for ranking a visit's drugs
            raise RunError("Say which task DiffKG should learn: --task topn.")
        _require(f"--task for {self.model}", self.task_name, kind.tasks)
        _require(f"--preset for {self.model}", self.preset, kind.presets)
        _require("--backbone", self.changes.get("backbone", "lstm"), BACKBONES)
        for name in self.changes:
            if name not in asdict(kind.presets[self.preset]):
                raise RunError(f"--{name.replace('_', '-')} does not apply to {self.model}. Leave it out.")
        choose_device(self.device)

    @property
    def task_name(self) -> str:
        return self.task or MODELS[self.model].tasks[0]

    @property
    def settings(self) -> Settings:
        return replace(MODELS[self.model].presets[self.preset], **self.changes)

    def run(self, store: Store, runs: Runs, name: str | None = None, progress: Progress = silent) -> Run:
        if name is not None:
            runs.require_free(name)
        start = time.perf_counter()
        progress("Reading the cohort", 0, None)
        task = TASKS[self.task_name].split(store.cohort())
        progress("Reading the knowledge graph", 0, None)
        torch.manual_seed(self.seed)
        device = choose_device(self.device)
        model = MODELS[self.model](*_inputs(task, self.settings.reach, store), self.settings).to(device)
        config = {
            "format": FORMAT_VERSION,
            "model": self.model,
            "task": task.name,
            "cohort": task.cohort.name,
            "preset": self.preset,
            "seed": self.seed,
            "device": str(device),
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "settings": asdict(self.settings),
            "fingerprint": store.fingerprint(with_knowledge=self.settings.reach is not None),
        }
        epochs = fit(model, progress)
        progress("Measuring on the test split", 0, None)
        metrics = _measure(model, task, epochs) | {"seconds": time.perf_counter() - start}

        def fill(run: Run) -> None:
            run.write("config", config)
            run.write("metrics", metrics)
            checkpoint.save(model, run)

        return runs.create(name or f"{self.model}-{task.cohort.name}", fill)


def _require(option: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise RunError(f"{option} cannot be {value!r}. Choose from: {', '.join(choices)}.")


def _inputs(task: Task, reach: Reach | None, store: Store) -> tuple[Task, Knowledge]:
    if reach is None:
        return task, _no_knowledge(task)
    if reach.mapped_only and not len((task := task.with_mapped_codes_only()).vocabulary):
        raise RunError(
            f"This preset keeps only codes that map to a concept, and none in {task.cohort.name} does. "
            "Load a knowledge graph and a concept map, or leave out --preset."
        )
    concepts = task.cohort.codes["concepts"].iloc[task.vocabulary].tolist()
    return task, Knowledge.around(concepts, store.edges(sorted(set().union(*concepts)), reach))


def _no_knowledge(task: Task) -> Knowledge:
    return Knowledge.around([[]] * len(task.vocabulary), [])


def _measure(model: Model, task: Task, epochs: list[Epoch]) -> dict[str, Any]:
    """The baseline gets the whole task, even where the model's preset narrows the vocabulary."""
    ranked, truth = rankings_and_truth(model, Fold.TEST)
    baseline = Frequency(task, _no_knowledge(task), Settings())
    notes = []
    if len(ranked) < _FEW_CASES:
        notes.append(f"With only {len(ranked)} test cases, these figures are rough.")
    if unknown := np.isin(truth.indices, model.task.vocabulary, invert=True).sum():
        notes.append(f"{unknown:,} of {truth.nnz:,} test labels are not in the vocabulary, and count as misses.")
    if model.settings.reach and not model.edges_used:
        notes.append("No edge reaches this cohort's codes, so the model learned without knowledge. See `kg status`.")
    return {
        "test": ranking_metrics(ranked, truth),
        "validation": ranking_metrics(*rankings_and_truth(model, Fold.VALIDATION)),
        "frequency_baseline": ranking_metrics(*rankings_and_truth(baseline, Fold.TEST)),
        "test_by_frequency": accuracy_by_frequency(ranked, truth, task.training_counts),
        "patients": {fold.name.lower(): len(task.patients(fold)) for fold in Fold},
        "test_cases": len(ranked),
        "codes": len(model.task.vocabulary),
        "codes_mapped": int(np.count_nonzero(np.diff(model.knowledge.links.indptr))),
        "edges_used": model.edges_used,
        "best_epoch": best_of(epochs).number if epochs else None,
        "epochs": [asdict(epoch) for epoch in epochs],
        "notes": notes,
    }

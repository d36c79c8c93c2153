"""The rows of a study: the models that were asked for, their controls, and the simple baselines."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ml.controls import Control
from ml.design import STANDARD, Design
from ml.errors import RunError
from ml.experiment import Experiment
from ml.models import MODELS
from ml.options import require_choice
from ml.tasks import TASKS

BASELINES = ("frequency", "history", "logistic", "ease")
CONTROLS: dict[Control, str] = {"none": "no graph", "shuffled": "shuffled graph"}


@dataclass(frozen=True)
class Entry:
    """A model as the user named it."""

    model: str
    preset: str
    changes: Mapping[str, Any]

    def suits(self, task: str) -> bool:
        return task in MODELS[self.model] and self.preset in MODELS[self.model][task].presets


@dataclass(frozen=True)
class Lineup:
    """Experiments by label, all on one task and design."""

    named: dict[str, Experiment]
    baselines: dict[str, Experiment]

    @classmethod
    def of(
        cls,
        entries: Mapping[str, Entry],
        task: str | None = None,
        design: Design = STANDARD,
        device: str | None = None,
        epochs: int | None = None,
    ) -> Self:
        """`epochs` caps every model that sets none of its own, the baselines too."""
        shared = {} if epochs is None else {"epochs": epochs}
        task = task or (_common_task(list(entries.values())) if entries else "diagnosis")
        require_choice("--task", task, TASKS)

        def experiment(entry: Entry) -> Experiment:
            changes = shared | dict(entry.changes)
            return Experiment(entry.model, task, entry.preset, device=device, changes=changes, design=design)

        named = {label: experiment(entry) for label, entry in entries.items()}
        simple = [name for name in BASELINES if task in MODELS.get(name, ())]
        return cls(named, {name: named.get(name) or experiment(Entry(name, "default", {})) for name in simple})

    @property
    def everyone(self) -> dict[str, Experiment]:
        return self.named | self.baselines

    @property
    def first(self) -> Experiment:
        return next(iter(self.everyone.values()))


def with_controls(label: str, experiment: Experiment) -> dict[str, Experiment]:
    controls = {control_label(label, control): replace(experiment, control=control) for control in CONTROLS}
    return {label: experiment} | controls


def control_label(label: str, control: Control) -> str:
    return f"{label}, {CONTROLS[control]}"


def _common_task(entries: list[Entry]) -> str:
    """The first model's default if all suit it, or else another of its tasks."""
    for entry in entries:
        require_choice("MODEL", entry.model, MODELS)
    defaults = [Experiment(entry.model, preset=entry.preset).task_name for entry in entries]
    for task in (defaults[0], *MODELS[entries[0].model]):
        if all(entry.suits(task) for entry in entries):
            return task
    tasks = [f"{entry.model} does {', '.join(filter(entry.suits, MODELS[entry.model]))}" for entry in entries]
    raise RunError(f"These models share no task: {'; '.join(tasks)}. Study one task at a time.")

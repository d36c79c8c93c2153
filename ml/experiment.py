"""One run from start to finish: options, data, training, measurement, run folder."""

import time
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Protocol, get_args

import numpy as np
import torch

from ml import checkpoint
from ml.arrays import Indices
from ml.cohort import Cohort
from ml.controls import Control, controlled
from ml.design import STANDARD, Design, DiagnosisLevel
from ml.errors import RunError
from ml.evaluation import caution_of
from ml.knowledge import Edge, Knowledge, Reach
from ml.models import MODELS
from ml.models.backbones import BACKBONES
from ml.models.frequency import Frequency
from ml.models.model import Model, Settings
from ml.options import require_choice, require_valid
from ml.report import measure
from ml.runs import FORMAT_VERSION, Run, Runs
from ml.shaping import shaped
from ml.starts import code_starts
from ml.tasks import TASKS, Diagnosis, Medication, Task, TopN
from ml.team import joined
from ml.trainer import Progress, choose_device, fit, silent

_ONLY_FOR = {"items": [TopN.name], "split": [Diagnosis.name, Medication.name], "horizon": [Diagnosis.name]}


class Store(Protocol):
    """Where a run's data comes from."""

    @property
    def name(self) -> str:
        """The cohort's."""

    def cohort(self, level: DiagnosisLevel = "given") -> Cohort:
        """With its `groups` for this level."""

    def edges(self, concepts: Sequence[str], reach: Reach) -> Iterable[Edge]:
        """The edges that carry messages to these concepts."""

    def fast_rp(self, ends: Indices, nodes: int, size: int) -> np.ndarray:
        """An `ml.starts.Embed`."""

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
    design: Design = STANDARD
    control: Control | None = None
    """Train on a stand-in for the knowledge graph."""

    def __post_init__(self) -> None:
        require_choice("MODEL", self.model, MODELS)
        require_choice(f"--task for {self.model}", self.task_name, MODELS[self.model])
        require_choice(f"--preset for {self.model} on {self.task_name}", self.preset, self.kind.presets)
        require_valid(self.model, self.kind.presets[self.preset], self.changes)
        require_valid("a design", STANDARD, vars(self.design))
        require_choice("--backbone", getattr(self.settings, "backbone", "lstm"), BACKBONES)
        if self.control:
            require_choice("--control", self.control, get_args(Control))
            if self.settings.reach is None:
                raise RunError(f"{self.model} reads no knowledge graph, so it has no control. Leave out --control.")
        for option, tasks in _ONLY_FOR.items():
            if getattr(self.design, option) != getattr(STANDARD, option) and self.task_name not in tasks:
                raise RunError(f"--{option} applies only to --task {' or '.join(tasks)}. Leave it out.")
        if self.design.demographics and getattr(self.settings, "head", None) == "linear":
            raise RunError("The paper's output layer reads only diagnoses. Leave out --demographics, or --preset.")
        choose_device(self.device)

    @property
    def task_name(self) -> str:
        """By default the model's first that has the preset."""
        kinds = MODELS[self.model]
        return self.task or min(kinds, key=lambda task: self.preset not in kinds[task].presets)

    @property
    def kind(self) -> type[Model]:
        return MODELS[self.model][self.task_name]

    @property
    def settings(self) -> Settings:
        return replace(self.kind.presets[self.preset], **self.changes)

    def split(self, store: Store) -> Task:
        return TASKS[self.task_name].split(shaped(store.cohort(self.design.diagnosis_level), self.design), self.design)

    @property
    def start(self) -> tuple[Any, ...] | None:
        """What its starting embeddings depend on, if it has any."""
        settings = vars(self.settings)
        return (
            (settings["size"], self.control, self.control and self.seed) if settings.get("start") == "fastrp" else None
        )

    def inputs(self, task: Task, store: Store) -> tuple[Task, Knowledge]:
        """All that the model reads. It depends on the task, the reach and the start alone."""
        task, knowledge = self._graph_inputs(task, store)
        if self.start:
            starts = code_starts(task, self._controlled(knowledge), self.start[0], store.fast_rp)
            knowledge = replace(knowledge, starts=starts)
        return task, knowledge

    def _controlled(self, knowledge: Knowledge) -> Knowledge:
        return controlled(knowledge, self.control, self.seed) if self.control else knowledge

    def _graph_inputs(self, task: Task, store: Store) -> tuple[Task, Knowledge]:
        reach = self.settings.reach
        if reach is None:
            return task, no_knowledge(task)
        if reach.mapped_only and not len((task := task.with_mapped_codes_only()).vocabulary):
            raise RunError(
                f"This preset keeps only codes that map to a concept, and none in {task.cohort.name} does. "
                "Load a knowledge graph and a concept map, or leave out --preset."
            )
        concepts = task.cohort.codes["concepts"].iloc[task.readable if reach.with_context else task.vocabulary].tolist()
        mapped = sorted(set().union(*concepts))
        edges = store.edges(mapped, reach)
        if reach.mapped_fan_out:
            edges = {*edges, *store.edges(mapped, Reach(1, reach.mapped_fan_out, reach.predicates, mapped_only=True))}
        return task, Knowledge.around(concepts, edges)

    def untrained(self, task: Task, knowledge: Knowledge) -> Model:
        knowledge = self._controlled(knowledge)
        torch.manual_seed(self.seed)
        model = self.kind(task, self.kind.prepare(task, knowledge, self.settings), self.settings)
        if knowledge.starts is not None:
            model.start_from(knowledge.starts)
        return model.to(choose_device(self.device))

    def build(self, task: Task, store: Store) -> Model:
        return self.untrained(*self.inputs(task, store))

    def run(
        self, store: Store, runs: Runs, name: str | None = None, progress: Progress = silent, *, resume: bool = False
    ) -> Run:
        """With `resume`, go on from the last epoch of an unfinished run, if there is one."""
        wanted = f"{self.model}-{store.name}" if name is None else name
        with runs.reserve(wanted, exact=name is not None, resume=resume) as reservation:
            start = time.perf_counter()
            progress("Reading the cohort", 0, None)
            task = self.split(store)
            progress("Reading the knowledge graph", 0, None)
            model = self.build(task, store)
            config = reservation.begin(self._config(task, store))
            with joined(choose_device(self.device)) as team:
                epochs = fit(model, progress, reservation.checkpoint, team)
            progress("Measuring on the test split", 0, None)
            caution = caution_of(model, self.design.severity) if isinstance(task, Medication) else None
            # The baseline gets the whole task, even where the model's preset narrows the vocabulary.
            metrics = measure(model, frequency_baseline(task), epochs, caution)
            metrics["seconds"] = max(time.perf_counter() - start, sum(epoch.seconds for epoch in epochs))

            def fill(run: Run) -> None:
                run.write("config", config)
                run.write("metrics", metrics)
                checkpoint.save(model, caution, run)

            return reservation.finish(fill)

    def assist(self, store: Store) -> None:
        """Under `torchrun`, the first process calls `run` and the others call this."""
        model = self.build(self.split(store), store)
        with joined(choose_device(self.device)) as team:
            fit(model, team=team)

    def _config(self, task: Task, store: Store) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "model": self.model,
            "task": task.name,
            "cohort": task.cohort.name,
            "preset": self.preset,
            "seed": self.seed,
            "device": str(choose_device(self.device)),
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "control": self.control,
            "design": self.design.described(),
            "settings": asdict(self.settings),
            "fingerprint": store.fingerprint(with_knowledge=bool(self.settings.reach or len(task.cohort.classes))),
            "shifted_dates": task.cohort.has_shifted_dates,
            "folds": zlib.crc32(task.folds.tobytes()),
        }


def frequency_baseline(task: Task) -> Frequency:
    return Frequency(task, no_knowledge(task), Settings())


def no_knowledge(task: Task) -> Knowledge:
    return Knowledge.around([[]] * len(task.vocabulary), [])

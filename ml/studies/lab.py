"""Train many experiments on one cohort, and each only once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ml.arrays import Indices
from ml.cohort import Cohort
from ml.design import DiagnosisLevel
from ml.errors import RunError
from ml.experiment import Experiment, Store
from ml.knowledge import Edge, Knowledge, Reach
from ml.models.model import Model
from ml.studies.digests import code_digest, digest
from ml.studies.results import Result, train
from ml.studies.workers import in_parallel, usual_jobs
from ml.tasks import Fold, Task
from ml.trainer import Progress, choose_device, silent


class Inputs(NamedTuple):
    task: Task
    knowledge: Knowledge
    digest: str


@dataclass(frozen=True)
class _Held:
    """A store whose cohort is in memory."""

    people: Cohort
    source: Store

    @property
    def name(self) -> str:
        return self.people.name

    def cohort(self, level: DiagnosisLevel = "given") -> Cohort:
        return self.people if level == "given" else replace(self.people, groups=self.source.cohort(level).groups)

    def edges(self, concepts: Sequence[str], reach: Reach) -> Iterable[Edge]:
        return self.source.edges(concepts, reach)

    def fast_rp(self, ends: Indices, nodes: int, size: int) -> np.ndarray:
        return self.source.fast_rp(ends, nodes, size)

    def fingerprint(self, *, with_knowledge: bool) -> dict[str, str]:
        return self.source.fingerprint(with_knowledge=with_knowledge)


class Lab:
    """Reads the cohort and each reach of the graph once, and keeps every finished run's result in `folder`."""

    def __init__(self, store: Store, folder: Path, jobs: int | None = None, progress: Progress = silent) -> None:
        progress("Reading the cohort", 0, None)
        self.cohort = store.cohort()
        self.fingerprint: dict[str, str] = {}
        self.trained = 0
        """The number of runs that were not found in the folder."""
        self._store, self._folder, self._jobs, self._progress = _Held(self.cohort, store), folder, jobs, progress
        self._tasks: dict[str, Task] = {}
        self._inputs: dict[str, Inputs] = {}

    def narrowed_to(self, cohort: Cohort) -> Lab:
        return Lab(_Held(cohort, self._store), self._folder, self._jobs, self._progress)

    def task(self, experiment: Experiment) -> Task:
        key = digest(experiment.task_name, experiment.design)
        if key not in self._tasks:
            self._tasks[key] = experiment.split(self._store)
        return self._tasks[key]

    def inputs(self, experiment: Experiment) -> Inputs:
        key = digest(experiment.task_name, experiment.design, experiment.settings.reach, experiment.start)
        if key not in self._inputs:
            self._progress("Reading the knowledge graph", 0, None)
            task, knowledge = experiment.inputs(self.task(experiment), self._store)
            self.fingerprint = self._store.fingerprint(with_knowledge=True)  # which fails if a load changed meanwhile
            self._inputs[key] = Inputs(task, knowledge, digest(task, knowledge))
        return self._inputs[key]

    def repeat(self, experiments: Mapping[str, Experiment], seeds: int) -> dict[str, list[Result]]:
        """Each one's results on the test fold, seed by seed. One that draws nothing at random runs once."""
        runs = [
            (label, replace(experiment, seed=seed))
            for label, experiment in experiments.items()
            for seed in range(1 if is_deterministic(experiment) else seeds)
        ]
        results: dict[str, list[Result]] = {label: [] for label in experiments}
        for (label, experiment), result in zip(runs, self.attempt([run for _, run in runs], Fold.TEST), strict=True):
            if isinstance(result, RunError):
                raise RunError(f"{label}, with seed {experiment.seed}: {result} The finished runs are kept.")
            results[label].append(result)
        return results

    def attempt(self, experiments: Sequence[Experiment], fold: Fold) -> list[Result | RunError]:
        """Each one's result on this fold, or why it has none. One that fails does not stop the others."""
        paths = [self._path(experiment, fold) for experiment in experiments]
        results: dict[Path, Result | RunError] = {path: found for path in paths if (found := Result.read(path))}
        wanted = {path: one for path, one in zip(paths, experiments, strict=True) if path not in results}
        for path, result in self._train(wanted, fold, len(results)):
            if isinstance(result, Result):
                result.write(path)
            results[path] = result
            self.trained += 1
        return [results[path] for path in paths]

    def _path(self, experiment: Experiment, fold: Fold) -> Path:
        """Presets and changes count only through the settings that they make, so equal runs share a file."""
        choices = vars(experiment) | {
            "task": experiment.task_name,
            "device": choose_device(experiment.device).type,
            "preset": None,
            "changes": experiment.settings,
        }
        return self._folder / f"{digest(code_digest(), self.inputs(experiment).digest, *choices.items(), fold)}.npz"

    def _train(
        self, wanted: Mapping[Path, Experiment], fold: Fold, done: int
    ) -> Iterator[tuple[Path, Result | RunError]]:
        """Runs that take no training steps are quicker done here than sent away."""
        total = done + len(wanted)
        slow = {path: experiment for path, experiment in wanted.items() if not is_deterministic(experiment)}
        jobs = min(self._jobs or _jobs_for(slow.values()), len(slow))
        away = slow if jobs > 1 else {}
        for path, experiment in wanted.items():
            if path not in away:
                done += 1
                progress = _under(f"Run {done} of {total}, {experiment.model}", self._progress)
                yield _attempt(path, experiment, self.inputs(experiment), fold, progress)
        if away:
            self._progress("Runs finished", done, total)
            calls = [(path, experiment, self.inputs(experiment), fold, silent) for path, experiment in away.items()]
            for count, finished in enumerate(in_parallel(_attempt, calls, jobs), done + 1):
                yield finished
                self._progress("Runs finished", count, total)


def is_deterministic(experiment: Experiment) -> bool:
    return experiment.kind.losses is Model.losses and experiment.control != "shuffled"


def _jobs_for(experiments: Iterable[Experiment]) -> int:
    return usual_jobs() if all(choose_device(experiment.device).type == "cpu" for experiment in experiments) else 1


def _under(heading: str, progress: Progress) -> Progress:
    return lambda activity, done, total: progress(f"{heading}. {activity}", done, total)


def _attempt(
    path: Path, experiment: Experiment, inputs: Inputs, fold: Fold, progress: Progress
) -> tuple[Path, Result | RunError]:
    try:
        return path, train(experiment, inputs.task, inputs.knowledge, fold, progress)
    except RunError as error:
        return path, error

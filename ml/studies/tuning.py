"""Search for better settings. Only the validation fold is ever scored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import optuna
from optuna.trial import TrialState

from ml.errors import RunError
from ml.experiment import Experiment
from ml.studies.lab import Lab
from ml.studies.spaces import space_of
from ml.tasks import Fold

_TRIALS_AT_ONCE = 2
"""Of each model. It is fixed so that the search does not depend on the number of cores."""
_RANDOM_TRIALS = 6


@dataclass(frozen=True)
class Trial:
    experiment: Experiment
    validation: float | None
    """None if training failed, as when it diverged."""


@dataclass(frozen=True)
class Search:
    trials: list[Trial]
    """The first has the settings as given, so that the best is never worse on validation."""

    @property
    def best(self) -> Trial:
        return max((trial for trial in self.trials if trial.validation is not None), key=lambda t: t.validation or 0)


def tune(lab: Lab, experiments: Mapping[str, Experiment], trials: int) -> dict[str, Search]:
    """Give each so many trials. The sampler is seeded, so a search that was cut short retraces its finished runs."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    searches = {}
    for label, result in zip(experiments, lab.attempt(list(experiments.values()), Fold.VALIDATION), strict=True):
        if isinstance(result, RunError):
            raise RunError(f"{label}: {result}")
        searches[label] = Search([Trial(experiments[label], result.validation)])
    studies = {label: _study() for label, experiment in experiments.items() if space_of(experiment)}
    for done in range(1, trials, _TRIALS_AT_ONCE):
        asked = [
            (label, study.ask(space_of(experiments[label])))
            for label, study in studies.items()
            for _ in range(min(_TRIALS_AT_ONCE, trials - done))
        ]
        tried = [_with(experiments[label], trial.params) for label, trial in asked]
        for (label, trial), experiment, result in zip(asked, tried, lab.attempt(tried, Fold.VALIDATION), strict=True):
            score = None if isinstance(result, RunError) else result.validation
            studies[label].tell(trial, score, TrialState.FAIL if score is None else TrialState.COMPLETE)
            searches[label].trials.append(Trial(experiment, score))
    return searches


def _study() -> optuna.Study:
    sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=_RANDOM_TRIALS)
    return optuna.create_study(direction="maximize", sampler=sampler)


def _with(experiment: Experiment, drawn: Mapping[str, object]) -> Experiment:
    """Rounded, so that the settings that were tried are ones that a person can type."""
    rounded = {name: float(f"{value:.2g}") if isinstance(value, float) else value for name, value in drawn.items()}
    return replace(experiment, changes={**experiment.changes, **rounded})

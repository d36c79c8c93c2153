"""Measure a stored run on another cohort."""

from dataclasses import replace
from typing import Any

import numpy as np

from ml import checkpoint
from ml.cohort import Cohort
from ml.errors import RunError
from ml.experiment import frequency_baseline
from ml.prediction import unseen
from ml.report import measure_test
from ml.runs import Run
from ml.tasks import Fold, Task, TopN


def validate(run: Run, other: Cohort, own: Task | None = None) -> dict[str, Any]:
    """All of `other` is test data. `own` is the run's task, where the two cohorts draw on the same patients."""
    notes = ["The frequency baseline and the groups by frequency go by this cohort's own labels."]
    if own is not None:
        learned = np.array(own.cohort.patients)[np.isin(own.patient_folds, [Fold.TRAIN, Fold.VALIDATION])]
        is_new = np.isin(other.patients, own.cohort.patients if isinstance(own, TopN) else learned, invert=True)
        if not is_new.any():
            raise RunError(f"Run {run.name} has learned from every patient of {other.name}. Name another --cohort.")
        notes.append(f"Left out the {np.count_nonzero(~is_new):,} patients that the run has learned from.")
        other = other.with_visits(other.visits_of(np.flatnonzero(is_new)))
    elif other.has_shifted_dates and run.config.get("shifted_dates", True):
        notes.append(
            "These dates are shifted as in MIMIC. MIMIC-III and MIMIC-IV share patients under different ids, so a test "
            "of one on the other is not external, and flatters the run."
        )
    model = checkpoint.restore_for(run, other)
    if isinstance(task := model.task, TopN):
        hidden = TopN.split(task.cohort, checkpoint.design_of(run))
        model = checkpoint.rebound(model, replace(task, folds=hidden.folds))
    if not len(model.task.patients(Fold.TEST)):
        raise RunError(f"No patient of {other.name} has anything to predict for the task {task.name}.")
    every_label = replace(model.task, vocabulary=np.flatnonzero(model.task.training_counts))
    report = measure_test(model, frequency_baseline(every_label), checkpoint.caution(run))
    report["patients"] = {"test": report["patients"]["test"]}
    about = {"run": run.name, "model": run.config["model"], "task": task.name, "cohort": other.name}
    return about | report | {"trained_on": run.config["cohort"], "notes": [*notes, *unseen(task)[1], *report["notes"]]}

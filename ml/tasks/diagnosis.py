"""Rank the next visit's diagnoses from the visits so far."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from ml.arrays import Indices, incidence
from ml.cohort import Cohort
from ml.tasks.task import Fold, Task, deal, require_enough


class Diagnosis(Task):
    """`folds` has one entry a patient."""

    name = "diagnosis"
    watched = "precision@10"
    cases_are = "visits"

    @classmethod
    def split(cls, cohort: Cohort) -> Self:
        task = cls(cohort, np.zeros_like(cohort.visit_counts), np.arange(len(cohort.codes)))
        followed, others = np.flatnonzero(task.is_followed), np.flatnonzero(~task.is_followed)
        require_enough(cohort, followed, "have a diagnosis after their first visit")
        task.folds[np.concatenate([followed, others])] = deal(np.array([len(followed), len(others)]))
        seen = task.diagnoses[cohort.visits_of(task.patients(Fold.TRAIN))]
        return replace(task, vocabulary=np.unique(seen.indices).astype(np.int64))

    @cached_property
    def diagnoses(self) -> sparse.csr_array:
        return self.cohort.records_of("diagnosis")

    @cached_property
    def next_diagnoses(self) -> sparse.csr_array:
        """A patient's last visit has none."""
        visits = len(self.cohort.visits)
        later = np.setdiff1d(np.arange(visits), self.cohort.first_visits)
        return incidence(later - 1, later, (visits, visits)) @ self.diagnoses

    @cached_property
    def is_followed(self) -> np.ndarray:
        return np.add.reduceat(np.diff(self.next_diagnoses.indptr), self.cohort.first_visits) > 0

    def patients(self, fold: Fold) -> Indices:
        return np.flatnonzero(self.is_followed & (self.folds == fold))

    @property
    def patient_folds(self) -> Indices:
        return self.folds

    def cases(self, patients: Indices) -> Indices:
        return self.cohort.visits_of(patients)

    def truth(self, fold: Fold) -> sparse.csr_array:
        return self.next_diagnoses

"""What the tasks that rank codes for each visit share."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from ml.arrays import Indices, incidence, owners
from ml.cohort import Cohort
from ml.design import STANDARD, Design
from ml.errors import RunError
from ml.periods import enters_late
from ml.tasks.task import SPLIT_SEED, Fold, Task, deal, require_enough


class VisitTask(Task):
    """`folds` has one entry a patient."""

    cases_are = "visits"
    label_kind: ClassVar[str]
    looks_ahead: ClassVar[int]
    """How many visits after its case a label lies."""
    usable: ClassVar[str]
    """Completes "patients who ..." for those with something to predict."""

    @classmethod
    def split(cls, cohort: Cohort, design: Design = STANDARD) -> Self:
        task = cls(cohort, np.zeros_like(cohort.visit_counts), np.arange(len(cohort.codes)))
        usable, others = np.flatnonzero(task.has_labels), np.flatnonzero(~task.has_labels)
        require_enough(cohort, usable, cls.usable)
        task.folds[np.concatenate([usable, others])] = deal(np.array([len(usable), len(others)]))
        if design.split == "time":
            task.folds[task.folds == Fold.TEST] = Fold.TRAIN
            task.folds[enters_late(cohort)] = Fold.TEST
        elif isinstance(design.split, Mapping):
            task = task._with_folds(design.split)
        for fold in (Fold.TRAIN, Fold.VALIDATION, Fold.TEST):
            if not len(task.patients(fold)):
                raise RunError(f"This split has no {fold.name.lower()} patients who {cls.usable}. Choose another.")
        if design.training_patients is not None:
            drawn = np.random.default_rng(SPLIT_SEED).permutation(task.patients(Fold.TRAIN))
            task.folds[drawn[design.training_patients :]] = Fold.UNUSED
            task.folds[others[task.folds[others] == Fold.TRAIN]] = Fold.UNUSED  # a model may learn from these too
        seen = np.unique(task.training_baskets.indices).astype(np.int64)
        is_label = cohort.codes["kind"].to_numpy()[seen] == cls.label_kind
        return replace(task, vocabulary=seen[is_label], context=seen[~is_label])

    def _with_folds(self, given: Mapping[str, str]) -> Self:
        folds = np.array([Fold[given.get(patient, "unused").upper()] for patient in self.cohort.patients], np.int64)
        listed = np.count_nonzero(folds != Fold.UNUSED)
        if not listed:
            raise RunError(
                f"The split names no patient of {self.cohort.name}, whose ids look like {self.cohort.patients[0]}."
            )
        note = (
            f"The split leaves out {len(folds) - listed:,} of the cohort's patients, "
            f"and names {len(given) - listed:,} who are not in it."
        )
        is_exact = listed == len(folds) == len(given)
        return replace(self, cohort=self.cohort if is_exact else self.cohort.noting(note), folds=folds)

    @classmethod
    def unsplit(cls, cohort: Cohort, vocabulary: Indices, context: Indices) -> Self:
        return cls(cohort, np.full_like(cohort.visit_counts, Fold.TEST), vocabulary, context)

    @property
    @abstractmethod
    def answers(self) -> sparse.csr_array:
        """visits x all codes: what is to be predicted at each."""

    @cached_property
    def labels(self) -> sparse.csr_array:
        """The answers, from each patient's index visit on."""
        cases = np.flatnonzero(~self.cohort.fact("before_index"))
        return (incidence(cases, cases, (len(self.cohort.visits),) * 2) @ self.answers).sorted_indices()

    @property
    @abstractmethod
    def latest(self) -> sparse.csr_array:
        """visits x all codes: of each kind, the codes of the most recent visit that a case may read."""

    @cached_property
    def history(self) -> sparse.csr_array:
        """visits x all codes: the codes of the labels' kind that the patient is known to have had by each case.

        A diagnosis that was had in one ICD version was had in the other too.
        """
        known = self.latest if self.cohort.recodings is None else self.latest + self.cohort.recodings
        return self.cohort.so_far(known @ self.cohort.selector(self.label_kind))

    @cached_property
    def is_last(self) -> np.ndarray:
        """For each visit, whether its labels are those of the last visit of a patient with two or more."""
        counts = self.cohort.visit_counts
        lasts = (self.cohort.first_visits + counts - 1 - self.looks_ahead)[counts > 1]
        return np.isin(np.arange(len(self.cohort.visits)), lasts)

    @property
    def base_rates(self) -> np.ndarray:
        """For the vocabulary, how likely a training case is to have each label; never 0 or 1."""
        return np.asarray((self.training_counts[self.vocabulary] + 0.5) / (len(self.training_cases) + 1))

    @cached_property
    def has_labels(self) -> np.ndarray:
        return np.asarray(np.add.reduceat(np.diff(self.labels.indptr), self.cohort.first_visits) > 0)

    @property
    def training_baskets(self) -> sparse.csr_array:
        return self.cohort.records[self.cohort.visits_of(self.patients(Fold.TRAIN))]

    def patients(self, fold: Fold) -> Indices:
        return np.flatnonzero(self.has_labels & (self.folds == fold))

    @property
    def patient_folds(self) -> Indices:
        return self.folds

    def cases(self, patients: Indices) -> Indices:
        return self.cohort.visits_of(patients)

    def owners(self, cases: Indices) -> Indices:
        return owners(self.cohort.visit_counts)[cases]

    def truth(self, fold: Fold) -> sparse.csr_array:
        return self.labels

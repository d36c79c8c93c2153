"""What every task has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from ml.arrays import Indices, owners, spans
from ml.cohort import Cohort
from ml.design import STANDARD, Design
from ml.errors import RunError

FEWEST_PATIENTS = 10
SPLIT_SEED = 0  # not the run's seed: every run on a cohort is measured on the same split


class Fold(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    UNUSED = 3
    """Patients that a design leaves out."""


@dataclass(frozen=True)
class Task(ABC):
    """A split cohort. A *case* is one ranking that a model makes: one for each visit, or for each patient."""

    name: ClassVar[str]
    watched: ClassVar[str]
    """The validation metric that picks the best epoch."""
    cases_are: ClassVar[str]
    cohort: Cohort
    folds: Indices
    vocabulary: Indices
    """The codes that a model reads and can predict. Any other true code counts as a miss."""
    context: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    """The other codes of the training fold, which a model may read but never predicts."""

    @classmethod
    @abstractmethod
    def split(cls, cohort: Cohort, design: Design = STANDARD) -> Self:
        """The standard split, with the labels of its training fold as the vocabulary."""

    @classmethod
    @abstractmethod
    def unsplit(cls, cohort: Cohort, vocabulary: Indices, context: Indices) -> Self:
        """For new patients, who are only to be scored."""

    @property
    def readable(self) -> Indices:
        return np.concatenate([self.vocabulary, self.context])

    @property
    @abstractmethod
    def training_baskets(self) -> sparse.csr_array:
        """Any number of rows x all codes: sets of codes that the training fold shows together."""

    @abstractmethod
    def patients(self, fold: Fold) -> Indices:
        """Those with something to predict in this fold."""

    @property
    @abstractmethod
    def patient_folds(self) -> Indices:
        """The fold that each patient's results are filed under."""

    @abstractmethod
    def cases(self, patients: Indices) -> Indices:
        """The visits or patients that these patients' rankings belong to, in order."""

    def owners(self, cases: Indices) -> Indices:
        """Each case's patient."""
        return cases

    @abstractmethod
    def truth(self, fold: Fold) -> sparse.csr_array:
        """All cases x all codes: what should be ranked first, for the patients of this fold."""

    def given(self, fold: Fold) -> sparse.csr_array | None:
        """All cases x all codes: what is already known, and so is left out of the ranking."""
        return None

    @property
    def training_counts(self) -> Indices:
        """How often each of the cohort's codes is a training label."""
        labels = self.truth(Fold.TRAIN)[self.training_cases]
        return np.bincount(labels.indices, minlength=labels.shape[1])

    @property
    def training_cases(self) -> Indices:
        """Those that have a label. In a cohort that is only scored, its own stand in."""
        patients = self.patients(Fold.TRAIN)
        cases = self.cases(patients if len(patients) else self.patients(Fold.TEST))
        return cases[np.flatnonzero(np.diff(self.truth(Fold.TRAIN).indptr)[cases])]

    @cached_property
    def severities(self) -> sparse.csr_array:
        """The cohort's interactions within the vocabulary."""
        return self.cohort.interactions[self.vocabulary][:, self.vocabulary]

    def with_mapped_codes_only(self) -> Self:
        is_mapped = self.cohort.codes["concepts"].map(len).to_numpy() > 0
        return replace(self, vocabulary=self.vocabulary[is_mapped[self.vocabulary]])


def require_enough(cohort: Cohort, usable: Indices, who: str) -> None:
    if len(usable) < FEWEST_PATIENTS:
        raise RunError(
            f"Cohort {cohort.name} is too small to train on: {len(usable)} of its {len(cohort.patients):,} "
            f"patients {who}, and {FEWEST_PATIENTS} must. Load more patients."
        )


def deal(sizes: Indices) -> Indices:
    """Folds for groups of these sizes laid end to end: of each, 20% at random is for test and 10% for validation."""
    group = owners(sizes)
    order = np.lexsort([np.random.default_rng(SPLIT_SEED).random(len(group)), group])
    place = np.empty_like(group)
    place[order] = spans(np.zeros_like(sizes), sizes)
    test, validation = ((sizes[group] * tenths + 5) // 10 for tenths in (2, 1))
    return np.select([place < test, place < test + validation], [Fold.TEST, Fold.VALIDATION], Fold.TRAIN)

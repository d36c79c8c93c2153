"""Hide some of each patient's codes, of every kind, and rank them."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from ml.arrays import Indices, incidence, owners
from ml.cohort import Cohort
from ml.design import STANDARD, Design
from ml.tasks.task import Fold, Task, deal, require_enough


class TopN(Task):
    """`folds` has one entry for each code of each patient, in order of patient and code."""

    name = "topn"
    watched = "recall@20"
    cases_are = "patients"

    @classmethod
    def split(cls, cohort: Cohort, design: Design = STANDARD) -> Self:
        task = cls(cohort, deal(np.diff(_codes_of_patients(cohort).indptr)), np.arange(len(cohort.codes)))
        require_enough(cohort, task.patients(Fold.VALIDATION), "have five or more codes")
        return replace(task, vocabulary=np.flatnonzero(task.training_counts))

    @cached_property
    def _by_fold(self) -> list[sparse.csr_array]:
        held = _codes_of_patients(self.cohort)
        patients = owners(np.diff(held.indptr))
        return [incidence(patients[self.folds == fold], held.indices[self.folds == fold], held.shape) for fold in Fold]

    @property
    def training_baskets(self) -> sparse.csr_array:
        return self.truth(Fold.TRAIN)

    def patients(self, fold: Fold) -> Indices:
        return np.flatnonzero(np.diff(self.truth(fold).indptr))

    @property
    def patient_folds(self) -> Indices:
        return np.where(np.diff(self.truth(Fold.TEST).indptr), Fold.TEST, Fold.TRAIN)

    def cases(self, patients: Indices) -> Indices:
        return patients

    def truth(self, fold: Fold) -> sparse.csr_array:
        return self._by_fold[fold]

    def given(self, fold: Fold) -> sparse.csr_array:
        return sum(self._by_fold[1:fold], start=self._by_fold[Fold.TRAIN])


def _codes_of_patients(cohort: Cohort) -> sparse.csr_array:
    visits, codes = cohort.records.nonzero()
    return incidence(owners(cohort.visit_counts)[visits], codes, (len(cohort.patients), len(cohort.codes)))

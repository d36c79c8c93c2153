"""Hide some of each patient's codes, of every kind or only the drugs, and rank them."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from ml import demographics
from ml.arrays import Indices, incidence, owners
from ml.cohort import Cohort
from ml.design import STANDARD, Design
from ml.tasks.task import Fold, Task, deal, require_enough


class TopN(Task):
    """`folds` has one entry for each code of each patient, in order of patient and code.

    The codes of the training fold are what a model reads of a patient. Context codes are never hidden.
    """

    name = "topn"
    watched = "recall@20"
    cases_are = "patients"

    @classmethod
    def split(cls, cohort: Cohort, design: Design = STANDARD) -> Self:
        held, only_drugs = _codes_of_patients(cohort), design.items == "drugs"
        kinds = cohort.codes["kind"].to_numpy()
        is_item = kinds == "medication" if only_drugs else kinds != demographics.KIND
        folds = np.full(held.nnz, Fold.TRAIN, np.int64)
        folds[is_item[held.indices]] = deal(np.diff(held[:, is_item].indptr))
        is_read = np.bincount(held.indices[folds == Fold.TRAIN], minlength=len(is_item)) > 0
        task = cls(cohort, folds, np.flatnonzero(is_read & is_item), np.flatnonzero(is_read & ~is_item))
        require_enough(
            cohort, task.patients(Fold.VALIDATION), f"have five or more {'drugs' if only_drugs else 'codes'}"
        )
        return task

    @classmethod
    def unsplit(cls, cohort: Cohort, vocabulary: Indices, context: Indices) -> Self:
        """For new patients: nothing is hidden, so a model reads all their codes and ranks the others."""
        return cls(cohort, np.full(_codes_of_patients(cohort).nnz, Fold.TRAIN, np.int64), vocabulary, context)

    @cached_property
    def _by_fold(self) -> list[sparse.csr_array]:
        held = _codes_of_patients(self.cohort)
        patients = owners(np.diff(held.indptr))
        return [incidence(patients[self.folds == fold], held.indices[self.folds == fold], held.shape) for fold in Fold]

    @property
    def training_baskets(self) -> sparse.csr_array:
        return self._by_fold[Fold.TRAIN]

    @cached_property
    def known(self) -> sparse.csr_array:
        """patients x readable codes: all that a model may read of a patient's codes."""
        return self.training_baskets[:, self.readable].sorted_indices()

    def patients(self, fold: Fold) -> Indices:
        return np.flatnonzero(np.diff(self.truth(fold).indptr))

    @property
    def patient_folds(self) -> Indices:
        return np.asarray(np.where(np.diff(self.truth(Fold.TEST).indptr), Fold.TEST, Fold.TRAIN))

    def cases(self, patients: Indices) -> Indices:
        return patients

    def truth(self, fold: Fold) -> sparse.csr_array:
        is_label = np.isin(np.arange(len(self.cohort.codes)), self.context, invert=True)
        return (self._by_fold[fold] @ sparse.diags_array(is_label, dtype=np.float32)).tocsr()

    def given(self, fold: Fold) -> sparse.csr_array:
        return sum(self._by_fold[1:fold], start=self._by_fold[Fold.TRAIN])


def _codes_of_patients(cohort: Cohort) -> sparse.csr_array:
    visits, codes = cohort.records.nonzero()
    return incidence(owners(cohort.visit_counts)[visits], codes, (len(cohort.patients), len(cohort.codes)))

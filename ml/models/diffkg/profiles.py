"""What the reranker reads of patients: their known codes, and the number and times of their visits."""

from typing import NamedTuple, Self

import numpy as np
import torch
from scipy import sparse

from ml.arrays import Indices, incidence, offsets, owners
from ml.models.eras import Eras
from ml.tasks import TopN

_HIDDEN_SHARE = 0.2


class Profiles(NamedTuple):
    codes: sparse.csr_array
    """patients x readable codes: in how many visits each known code is"""
    visits: Indices
    eras: np.ndarray
    """patients x eras: 1 for an era that has a whole visit's share or more"""

    @classmethod
    def of(cls, task: TopN, eras: Eras) -> Self:
        cohort, visits = task.cohort, np.arange(len(task.cohort.visits))
        of_patients = incidence(owners(cohort.visit_counts), visits, (len(cohort.patients), len(visits)))
        codes = (of_patients @ cohort.records[:, task.readable]).multiply(task.known).tocsr().sorted_indices()
        shares = (of_patients @ eras.shares(cohort.times)).clip(max=1).astype(np.float32)
        return cls(codes, cohort.visit_counts, shares)

    def only(self, patients: Indices) -> Profiles:
        return Profiles(*(part[patients] for part in self))

    def with_some_hidden(self, items: int) -> tuple[Profiles, Indices]:
        """Hide one of each patient's items, or a fifth where that is more. Also gives patient and item x those."""
        codes = self.codes.copy()
        patients, is_item = owners(np.diff(codes.indptr)), codes.indices < items
        counts = np.bincount(patients, is_item, codes.shape[0]).astype(np.int64)
        is_hidden = is_item & (torch.rand(codes.nnz).numpy() < _HIDDEN_SHARE - 1 / counts[patients])
        is_hidden[offsets(np.diff(codes.indptr))[:-1] + torch.randint(1 << 30, counts.shape).numpy() % counts] = True
        hidden = np.stack([patients, codes.indices])[:, is_hidden]
        codes.data[is_hidden] = 0
        codes.eliminate_zeros()
        return self._replace(codes=codes), hidden

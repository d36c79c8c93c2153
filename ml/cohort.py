"""A cohort in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ml.arrays import Indices, incidence, offsets, owners, spans

SEVERITIES = ("unknown", "minor", "moderate", "major")


@dataclass(frozen=True)
class Cohort:
    """Everything else in `ml` refers to patients, visits and codes by their positions here."""

    name: str
    patients: list[str]
    visit_counts: Indices
    visits: list[str]
    """Patient by patient, in order of time."""
    codes: pd.DataFrame
    """kind, system, code, name, and the list of concepts that each maps to"""
    records: sparse.csr_array
    """visits x codes, of zeros and ones"""
    gaps: np.ndarray
    """The days since each visit's previous one, or the difference where times are plain numbers. 0 at first visits."""
    interactions: sparse.csr_array
    """codes x codes, symmetric: for two drugs that interact, 1 + the place of their severity in SEVERITIES"""

    @cached_property
    def first_visits(self) -> Indices:
        return offsets(self.visit_counts)[:-1]

    @cached_property
    def code_keys(self) -> pd.MultiIndex:
        """(kind, system, code), which names a code outside this cohort."""
        return pd.MultiIndex.from_frame(self.codes[["kind", "system", "code"]])

    @cached_property
    def previous(self) -> sparse.csr_array:
        """visits x visits, with a one at each visit's previous one."""
        later = np.setdiff1d(np.arange(len(self.visits)), self.first_visits)
        return incidence(later, later - 1, (len(self.visits), len(self.visits)))

    def so_far(self, records: sparse.csr_array) -> sparse.csr_array:
        """visits x codes: a one from the first visit with a code to that patient's last."""
        visits, codes = records.nonzero()
        patients = owners(self.visit_counts)[visits]
        _, firsts = np.unique(patients * records.shape[1] + codes, return_index=True)
        lengths = (self.first_visits + self.visit_counts)[patients[firsts]] - visits[firsts]
        return incidence(spans(visits[firsts], lengths), np.repeat(codes[firsts], lengths), records.shape)

    def visits_of(self, patients: Indices) -> Indices:
        return spans(self.first_visits[patients], self.visit_counts[patients])

    def records_of(self, kind: str) -> sparse.csr_array:
        """The records with every other kind of code left out."""
        is_wanted = (self.codes["kind"] == kind).to_numpy(np.float32)
        return (self.records @ sparse.diags_array(is_wanted)).tocsr()

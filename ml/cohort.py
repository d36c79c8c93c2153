"""A cohort in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ml.arrays import Indices, offsets, spans


@dataclass(frozen=True)
class Cohort:
    """Everything else in `ml` refers to patients, visits and codes by their positions here."""

    name: str
    patients: list[str]
    visit_counts: Indices
    visits: list[str]
    """Patient by patient, in order of time."""
    codes: pd.DataFrame
    """kind, system, code, and the list of concepts that each maps to"""
    records: sparse.csr_array
    """visits x codes, of zeros and ones"""

    @cached_property
    def first_visits(self) -> Indices:
        return offsets(self.visit_counts)[:-1]

    @cached_property
    def code_keys(self) -> pd.MultiIndex:
        """(kind, system, code), which names a code outside this cohort."""
        return pd.MultiIndex.from_frame(self.codes[["kind", "system", "code"]])

    def visits_of(self, patients: Indices) -> Indices:
        return spans(self.first_visits[patients], self.visit_counts[patients])

    def records_of(self, kind: str) -> sparse.csr_array:
        """The records with every other kind of code left out."""
        is_wanted = (self.codes["kind"] == kind).to_numpy(np.float32)
        return (self.records @ sparse.diags_array(is_wanted)).tocsr()

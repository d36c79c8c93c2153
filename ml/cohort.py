"""A cohort in memory."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ml.arrays import Indices, incidence, offsets, owners, spans

CODE_KEY = ["kind", "system", "code"]
CLASS_COLUMNS = ["drug_system", "drug_code", "code", "name", "concepts"]
GROUP_COLUMNS = ["system", "code", "label_system", "label_code", "name", "recoded"]
FACTS = {"age": np.nan, "sex": "", "died": np.nan, "before_index": False}
"""With the value that stands where nothing is known. `died` is a time like the visits'."""
_SHIFTED_PAST = 365.25 * (2090 - 1970)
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
    times: np.ndarray
    """Each visit's, in days since 1970, or as given where times are plain numbers."""
    interactions: sparse.csr_array
    """codes x codes, symmetric: for two drugs that interact, 1 + the place of their severity in SEVERITIES"""
    classes: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CLASS_COLUMNS))
    """A row for each drug and each of its ATC classes."""
    notes: tuple[str, ...] = ()
    """What the user should know of how it was read or shaped."""
    facts: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Any of FACTS, with a row for each visit. A visit before its patient's index visit is read, and is no case."""
    is_dated: bool = False
    groups: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=GROUP_COLUMNS))
    """Each diagnosis's label at some level and, as `recoded`, the labels that the other ICD version has for it."""
    recodings: sparse.csr_array | None = None
    """visits x codes: the visit's diagnoses as the other ICD version would have them"""
    horizon: float | None = None
    """What follows a visit is all within so long after it, and not the next visit."""

    def fact(self, name: str) -> np.ndarray:
        return np.asarray(self.facts[name]) if name in self.facts else np.full(len(self.visits), FACTS[name])

    def facts_of(self, visits: Indices) -> pd.DataFrame:
        return self.facts if self.facts.empty else self.facts.iloc[visits].reset_index(drop=True)

    @property
    def has_shifted_dates(self) -> bool:
        """As in MIMIC, which moves each patient to a random year of the next century."""
        return self.is_dated and bool(np.median(self.times) > _SHIFTED_PAST)

    @cached_property
    def index_visits(self) -> Indices:
        return np.asarray(self.first_visits + np.add.reduceat(self.fact("before_index"), self.first_visits, dtype=int))

    @cached_property
    def implied(self) -> sparse.csr_array:
        """The records, with each diagnosis in both ICD versions."""
        return self.records if self.recodings is None else (self.records + self.recodings).sign()

    @cached_property
    def following(self) -> sparse.csr_array:
        """visits x visits, with a one at the next visit, or at each within the horizon."""
        if self.horizon is None:
            return self.previous.T.tocsr()
        visits = np.arange(len(self.visits))
        remaining = np.repeat(self.first_visits + self.visit_counts, self.visit_counts) - visits - 1
        starts, later = owners(remaining), spans(visits + 1, remaining)
        is_near = self.times[later] - self.times[starts] <= self.horizon
        return incidence(starts[is_near], later[is_near], (len(visits), len(visits)))

    @cached_property
    def first_visits(self) -> Indices:
        return offsets(self.visit_counts)[:-1]

    @cached_property
    def gaps(self) -> np.ndarray:
        """The time since each visit's previous one. 0 at first visits."""
        gaps = np.diff(self.times, prepend=0.0)
        gaps[self.first_visits] = 0
        return gaps

    @cached_property
    def code_keys(self) -> pd.MultiIndex:
        """(kind, system, code), which names a code outside this cohort."""
        return pd.MultiIndex.from_frame(self.codes[CODE_KEY])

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

    def up_to(self, patients: Indices) -> sparse.csr_array:
        """These patients' visits x the same, with a one at the visit itself and at each earlier one of its patient."""
        counts = self.visit_counts[patients]
        lengths = spans(np.ones_like(counts), counts)
        earlier = spans(np.repeat(offsets(counts)[:-1], counts), lengths)
        return incidence(owners(lengths), earlier, (len(lengths), len(lengths)))

    def with_visits(self, visits: Indices) -> Self:
        """Only these visits, given in order, and only their patients."""
        patients, counts = np.unique(owners(self.visit_counts)[visits], return_counts=True)
        return replace(
            self,
            patients=[self.patients[patient] for patient in patients],
            visit_counts=counts,
            visits=[self.visits[visit] for visit in visits],
            records=self.records[visits],
            times=self.times[visits],
            facts=self.facts_of(visits),
            recodings=None if self.recodings is None else self.recodings[visits],
        )

    def entering_at(self, index_visits: Collection[str]) -> Self:
        """Only the patients of these visits, each with that as the index visit."""
        entries = np.flatnonzero(pd.Index(self.visits).isin(index_visits))
        patients = owners(self.visit_counts)[entries]
        visits = self.visits_of(patients)
        chosen, is_earlier = self.with_visits(visits), visits < np.repeat(entries, self.visit_counts[patients])
        return replace(chosen, facts=chosen.facts.assign(before_index=is_earlier))

    def with_codes(self, codes: pd.DataFrame) -> Self:
        """With these codes first, whether or not a visit has them. Interactions are left behind."""
        joined = pd.concat([codes, self.codes]).drop_duplicates(CODE_KEY, ignore_index=True)
        places = pd.MultiIndex.from_frame(joined[CODE_KEY]).get_indexer(self.code_keys)
        becomes = incidence(np.arange(len(places)), places, (len(places), len(joined)))
        return self.relabelled(joined, becomes, sparse.csr_array((len(joined), len(joined))))

    def relabelled(self, codes: pd.DataFrame, becomes: sparse.csr_array, interactions: sparse.csr_array) -> Self:
        """`becomes` is the present codes x these."""
        records, recodings = (
            None if part is None else (part @ becomes).sign() for part in (self.records, self.recodings)
        )
        return replace(self, codes=codes, records=records, recodings=recodings, interactions=interactions)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def visits_of(self, patients: Indices) -> Indices:
        return spans(self.first_visits[patients], self.visit_counts[patients])

    def records_of(self, kind: str) -> sparse.csr_array:
        """The records with every other kind of code left out."""
        return self.records @ self.selector(kind)

    def selector(self, kind: str) -> sparse.csr_array:
        """codes x codes: multiplying by it clears the columns of every other kind."""
        wanted = np.flatnonzero(self.codes["kind"] == kind)
        return incidence(wanted, wanted, (len(self.codes), len(self.codes)))

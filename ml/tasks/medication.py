"""Rank and choose a visit's drugs from its diagnoses and procedures, and from the earlier visits."""

from functools import cached_property

from scipy import sparse

from ml.tasks.visits import VisitTask


class Medication(VisitTask):
    name = "medication"
    watched = "ndcg@20"
    label_kind = "medication"
    looks_ahead = 0
    usable = "have a drug"

    @cached_property
    def drugs(self) -> sparse.csr_array:
        return self.cohort.records_of("medication")

    @property
    def answers(self) -> sparse.csr_array:
        return self.drugs

    @cached_property
    def latest(self) -> sparse.csr_array:
        return self.cohort.records - self.drugs + self.cohort.previous @ self.drugs

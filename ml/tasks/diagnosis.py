"""Rank the next visit's diagnoses from the visits so far."""

from functools import cached_property

from scipy import sparse

from ml.tasks.visits import VisitTask


class Diagnosis(VisitTask):
    name = "diagnosis"
    watched = "precision@10"
    label_kind = "diagnosis"
    looks_ahead = 1
    usable = "have a diagnosis after their first or index visit"

    @cached_property
    def diagnoses(self) -> sparse.csr_array:
        return self.cohort.records_of("diagnosis")

    @property
    def answers(self) -> sparse.csr_array:
        """A patient's last visit has none."""
        return (self.cohort.following @ self.diagnoses).sign()

    @property
    def latest(self) -> sparse.csr_array:
        return self.cohort.records

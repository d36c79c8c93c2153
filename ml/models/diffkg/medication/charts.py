"""What is known of a patient when a visit's drugs are chosen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from ml.arrays import Indices, owners, spans
from ml.models.repeats import Repeats
from ml.tasks import Fold, Medication

BAGS = 5


@dataclass(frozen=True)
class Charts:
    """A row for each visit. Codes are the task's readable ones, so the drugs come first."""

    bags: list[sparse.csr_array]
    """The visit's diagnoses and procedures; those that the last visit lacked; those that only it had; its drugs; and
    every code that the patient had before it, but not at it."""
    repeats: Repeats
    """Of the patient's earlier drugs, in order of visit."""
    times: np.ndarray
    labels: sparse.csr_array

    @classmethod
    def of(cls, task: Medication) -> Self:
        cohort = task.cohort
        records, drugs = cohort.records[:, task.readable], task.drugs[:, task.readable]
        now = records - drugs
        last, last_drugs = cohort.previous @ now, cohort.previous @ drugs
        lasting = now.multiply(last)
        older = cohort.previous @ (cohort.so_far(records) - records)
        cases, codes, features = Repeats.of(last_drugs, cohort.visit_counts)
        order = np.argsort(cases, kind="stable")
        return cls(
            [now, now - lasting, last - lasting, last_drugs, older],
            Repeats(cases[order], codes[order], features[order]),
            cohort.times,
            task.labels[:, task.vocabulary],
        )

    @classmethod
    def to_train_on(cls, task: Medication) -> Self:
        """The training patients, and once more with their visits reversed: the future says as much as the past."""
        cohort, patients = task.cohort, task.patients(Fold.TRAIN)
        returning = patients[cohort.visit_counts[patients] > 1]
        visits = np.concatenate([cohort.visits_of(patients), cohort.visits_of(returning)[::-1]])
        counts = cohort.visit_counts[np.concatenate([patients, returning[::-1]])]
        both = replace(
            cohort,
            visit_counts=counts,
            visits=[""] * len(visits),
            records=cohort.records[visits],
            times=cohort.times[visits],
            facts=cohort.facts_of(visits),
            recodings=None,
        )
        charts = cls.of(replace(task, cohort=both))
        is_wanted = np.diff(charts.labels.indptr) > 0
        is_wanted[both.first_visits[len(patients) :]] = False  # these would only repeat visits, with less to go on
        return charts[np.flatnonzero(is_wanted)]

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, visits: Indices) -> Self:
        starts, stops = np.searchsorted(self.repeats.cases, [visits, visits + 1])
        entries = spans(starts, stops - starts)
        repeats = Repeats(owners(stops - starts), self.repeats.codes[entries], self.repeats.features[entries])
        return type(self)([bag[visits] for bag in self.bags], repeats, self.times[visits], self.labels[visits])

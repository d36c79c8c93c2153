"""Choose a set of drugs from their scores, with no more interactions than real prescriptions have."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ml.arrays import Indices, incidence
from ml.cohort import SEVERITIES
from ml.metrics import Ratio, interaction_rate

PENALTIES = (0, 0.005, 0.01, 0.02, 0.03, 0.045, 0.06, 0.08, 0.1, 0.13, 0.16, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1)
_STANDARD_ERRORS = 2


def candidates(scores: np.ndarray, threshold: float | None = None) -> sparse.csr_array:
    """cases x drugs: by how much each drug that is worth choosing clears its case's threshold.

    With probabilities p, a set S has an expected Jaccard of about J = sum of p in S / (|S| + sum of p outside S).
    A drug raises it just if p > J / (1 + J), so that is the threshold unless one is given.
    """
    if threshold is not None:
        return sparse.csr_array(np.maximum(scores - threshold, 0))
    inside = np.cumsum(-np.sort(-scores, axis=1), axis=1)
    best = (inside / (np.arange(1, scores.shape[1] + 1) + inside[:, -1:] - inside)).max(axis=1, keepdims=True)
    return sparse.csr_array(np.maximum(scores - best / (1 + best), 0))


def choose(margins: sparse.csr_array, interacts: sparse.csr_array, penalty: float) -> sparse.csr_array:
    """Take candidates in order of score. Each loses `penalty` for every drug already taken that it interacts with."""
    cases, drugs = margins.nonzero()
    if penalty and interacts.nnz:
        order = np.lexsort([-margins.data, cases])
        drugs, margin, turn = drugs[order], margins.data[order], np.arange(len(cases)) - margins.indptr[cases]
        taken = np.ones(len(cases), bool)
        for number in range(1, turn.max(initial=0) + 1):
            now = np.flatnonzero(turn == number)
            earlier = now[:, None] - np.arange(1, number + 1)
            clashes = interacts[np.repeat(drugs[now], number), drugs[earlier.ravel()]].reshape(earlier.shape)
            taken[now] = margin[now] > penalty * (clashes * taken[earlier]).sum(axis=1)
        cases, drugs = cases[taken], drugs[taken]
    return incidence(cases, drugs, margins.shape)


def judged_from(severities: sparse.csr_array, wanted: str) -> str:
    """The least severity that counts. Where the lists grade no pair at all, every pair counts."""
    return wanted if (severities.data > 1).any() else SEVERITIES[0]


def at_least(severities: sparse.csr_array, least: str) -> sparse.csr_array:
    return (severities > SEVERITIES.index(least)).astype(np.float32)


@dataclass(frozen=True)
class Caution:
    """What each penalty does to the interaction rate, as measured on validation patients. A run folder keeps it."""

    severity: str
    rates: list[float | None]
    """For each of PENALTIES, a high estimate of the rate as a multiple of the real one; None for no bound."""

    @classmethod
    def measured(
        cls,
        margins: sparse.csr_array,
        real: sparse.csr_array,
        patients: Indices,
        severities: sparse.csr_array,
        least: str,
    ) -> Self:
        severity = judged_from(severities, least)
        interacts = at_least(severities, severity)
        theirs = interaction_rate(real, interacts)
        ours = (interaction_rate(choose(margins, interacts, penalty), interacts) for penalty in PENALTIES[:-1])
        return cls(severity, [*(_high_multiple(rate, theirs, patients) for rate in ours), 0])

    @classmethod
    def without_limit(cls, severities: sparse.csr_array, least: str) -> Self:
        return cls(judged_from(severities, least), [0] * len(PENALTIES))

    def penalty(self, limit: float) -> float:
        """The smallest that keeps the rate within this multiple of the real one. The last allows no interaction."""
        rates = np.array([np.inf if rate is None else rate for rate in self.rates])
        return PENALTIES[np.argmax(rates <= limit)] if limit else PENALTIES[-1]

    def sets(self, margins: sparse.csr_array, severities: sparse.csr_array, limit: float) -> sparse.csr_array:
        return choose(margins, at_least(severities, self.severity), self.penalty(limit))


def flags(sets: sparse.csr_array, severities: sparse.csr_array, names: list[str]) -> pd.Series:
    """By (case, drug), the others of its set that a drug interacts with at any severity, worst first."""
    cases, drugs = sets.nonzero()
    members, partners, levels = sparse.find(severities[drugs].multiply(sets[cases]))
    order = np.argsort(-levels, kind="stable")
    texts = [f"{names[partners[pair]]} ({SEVERITIES[int(levels[pair]) - 1]})" for pair in order]
    return pd.Series(texts, dtype=object).groupby([cases[members[order]], drugs[members[order]]]).agg("; ".join)


def _high_multiple(ours: Ratio, theirs: Ratio, patients: Indices) -> float | None:
    """The margin for chance keeps the limit on patients other than these."""
    if not theirs.value:
        return None
    pulls = [
        (ratio.numerator - (ratio.value or 0) * ratio.denominator) / max(ratio.denominator.sum(), 1)
        for ratio in (ours, theirs)
    ]
    error = float(np.linalg.norm(np.bincount(patients, pulls[0] - pulls[1])))
    return ((ours.value or 0) + _STANDARD_ERRORS * error) / theirs.value

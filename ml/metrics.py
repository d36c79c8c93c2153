"""The metrics. Each is a ratio of two sums over cases, so that it can be worked out for any resample of them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ml.arrays import Indices, offsets, owners

CUTOFFS = (10, 15, 20, 25, 30)
GROUPS = 5
NO_CODE = -1
"""Fills a ranking that has run out of codes."""
_CALIBRATION_RANKS = 10
_CALIBRATION_BINS = 10


class Ratio(NamedTuple):
    """Each has an entry for every case. A case that does not count has two zeros."""

    numerator: np.ndarray
    denominator: np.ndarray

    @property
    def value(self) -> float | None:
        return float(self.numerator.sum() / total) if (total := self.denominator.sum()) else None

    def only(self, counted: np.ndarray) -> Ratio:
        return Ratio(self.numerator * counted, self.denominator * counted)


def mean_of(parts: np.ndarray, wholes: np.ndarray) -> Ratio:
    """The mean of part / whole, over the cases that have a whole."""
    return Ratio(np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0), (wholes > 0).astype(float))


def values_of(ratios: Mapping[str, Ratio]) -> dict[str, float]:
    """Without those that no case counts for."""
    return {name: value for name, ratio in ratios.items() if (value := ratio.value) is not None}


def ranking_ratios(ranked: Indices, truth: sparse.csr_array) -> dict[str, Ratio]:
    """Score rankings (cases x ranks, of codes) against the true codes (cases x codes).

    precision@k  hits / min(k, true codes), averaged over cases
    recall@k     hits / true codes, averaged over cases
    ndcg@k       discounted hits / the most that the case allows, averaged over cases
    accuracy@k   all hits / all true codes
    """
    hits, true = hits_of(ranked, truth), np.diff(truth.indptr)
    discounts = 1 / np.log2(np.arange(max(CUTOFFS)) + 2)
    ideal = np.concatenate([[0], np.cumsum(discounts)])
    ratios: dict[str, Ratio] = {}
    for k in CUTOFFS:
        top, possible = hits[:, :k], np.minimum(true, k)
        found = top.sum(axis=1)
        ratios |= {
            f"precision@{k}": mean_of(found, possible),
            f"recall@{k}": mean_of(found, true),
            f"ndcg@{k}": mean_of(top @ discounts[: top.shape[1]], ideal[possible]),
            f"accuracy@{k}": Ratio(found, true),
        }
    return ratios


def ranking_metrics(ranked: Indices, truth: sparse.csr_array) -> dict[str, float]:
    return values_of(ranking_ratios(ranked, truth))


def set_ratios(chosen: sparse.csr_array, truth: sparse.csr_array) -> dict[str, Ratio]:
    """Score chosen sets against the true ones (both cases x codes), averaged over the cases that have a true code."""
    both, size, true = (np.asarray(sets.sum(axis=1), float) for sets in (chosen.multiply(truth), chosen, truth))
    ratios = {
        "jaccard": mean_of(both, size + true - both),
        "f1": mean_of(2 * both, size + true),
        "set_size": Ratio(size, np.ones_like(size)),
        "real_set_size": Ratio(true, np.ones_like(size)),
    }
    return {name: ratio.only(true > 0) for name, ratio in ratios.items()}


def interaction_rate(sets: sparse.csr_array, interacts: sparse.csr_array) -> Ratio:
    """The share of all pairs within a set that interact. `interacts` is symmetric, of zeros and ones."""
    sizes = sets.sum(axis=1)
    return Ratio((sets @ interacts).multiply(sets).sum(axis=1) / 2, sizes * (sizes - 1) / 2)


def summed_precisions(scores: np.ndarray, truth: sparse.csr_array) -> np.ndarray:
    """For each case, the sum of the precision at each true code's score. Over the true codes' number, that is PRAUC."""
    counts = np.diff(truth.indptr)
    cases = owners(counts)
    own = scores[cases, truth.indices]
    ranked_as_high = (scores[cases] >= own[:, None]).sum(axis=1)
    places = cases * (scores.shape[1] + 1) + ranked_as_high
    true_as_high = np.searchsorted(np.sort(places), places, side="right") - offsets(counts)[cases]
    return np.bincount(cases, true_as_high / ranked_as_high, len(scores))


def calibration(scores: np.ndarray, hits: np.ndarray) -> tuple[float, list[dict[str, float]]]:
    """The mean gap between score and hit rate over tenths of the score, and those bins.

    Only the top ranks count, since the many codes that score nearly zero would hide any error.
    """
    scores, hits = scores[:, :_CALIBRATION_RANKS].ravel(), hits[:, :_CALIBRATION_RANKS].ravel()
    scores, hits = scores[np.isfinite(scores)], hits[np.isfinite(scores)]  # a ranking can run out of codes
    bins = np.minimum(scores * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
    sizes, expected, found = (np.bincount(bins, weights) for weights in (None, scores, hits))
    rows = [
        {"score": float(expected[i] / sizes[i]), "hit_rate": float(found[i] / sizes[i]), "predictions": int(sizes[i])}
        for i in np.flatnonzero(sizes)
    ]
    return float(np.abs(expected - found).sum() / sizes.sum()), rows


def accuracy_by_frequency(ranked: Indices, truth: sparse.csr_array, counts: Indices) -> dict[str, list[Ratio]]:
    """accuracy@k in each frequency group, rarest first."""
    hits, groups = hits_of(ranked, truth), frequency_groups(counts)
    true = [truth @ (groups == group).astype(float) for group in range(GROUPS)]
    found = [hits & (groups[ranked] == group) for group in range(GROUPS)]
    return {f"accuracy@{k}": [Ratio(found[i][:, :k].sum(axis=1), true[i]) for i in range(GROUPS)] for k in CUTOFFS}


def frequency_groups(counts: Indices) -> Indices:
    """Each code's group, where every group holds a fifth of the occurrences, as nearly as whole codes allow."""
    order = np.argsort(counts, kind="stable")
    middles = np.cumsum(counts[order]) - counts[order] / 2
    groups = np.empty(len(counts), np.int64)
    groups[order] = GROUPS * middles // counts.sum()
    return groups


def hits_of(ranked: Indices, truth: sparse.csr_array) -> NDArray[np.bool_]:
    cases = np.repeat(np.arange(len(ranked)), ranked.shape[1])
    is_true: NDArray[np.bool_] = truth[cases, ranked.ravel()].reshape(ranked.shape) > 0
    return is_true & (ranked != NO_CODE)

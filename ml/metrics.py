"""The papers' ranking metrics."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ml.arrays import Indices

CUTOFFS = (10, 15, 20, 25, 30)
GROUPS = 5
NO_CODE = -1
"""Fills a ranking that has run out of codes."""


def ranking_metrics(ranked: Indices, truth: sparse.csr_array) -> dict[str, float]:
    """Score rankings (cases x ranks, of codes) against the true codes (cases x codes, at least one a case).

    precision@k  hits / min(k, true codes), averaged over cases
    recall@k     hits / true codes, averaged over cases
    ndcg@k       discounted hits / the most that the case allows, averaged over cases
    accuracy@k   all hits / all true codes
    """
    hits, true = _hits(ranked, truth), np.diff(truth.indptr)
    discounts = 1 / np.log2(np.arange(max(CUTOFFS)) + 2)
    metrics: dict[str, np.floating] = {}
    for k in CUTOFFS:
        top, possible = hits[:, :k], np.minimum(true, k)
        metrics |= {
            f"precision@{k}": np.mean(top.sum(axis=1) / possible),
            f"recall@{k}": np.mean(top.sum(axis=1) / true),
            f"ndcg@{k}": np.mean(top @ discounts[: top.shape[1]] / np.cumsum(discounts)[possible - 1]),
            f"accuracy@{k}": top.sum() / true.sum(),
        }
    return {name: float(value) for name, value in metrics.items()}


def accuracy_by_frequency(ranked: Indices, truth: sparse.csr_array, counts: Indices) -> dict[str, list[float | None]]:
    """accuracy@k in each frequency group, rarest first; None for a group with no true code."""
    hits, groups = _hits(ranked, truth), frequency_groups(counts)
    true = np.bincount(groups[truth.indices], minlength=GROUPS)
    found = {k: np.bincount(groups[ranked[:, :k][hits[:, :k]]], minlength=GROUPS) for k in CUTOFFS}
    return {
        f"accuracy@{k}": [float(found[k][group] / true[group]) if true[group] else None for group in range(GROUPS)]
        for k in CUTOFFS
    }


def frequency_groups(counts: Indices) -> Indices:
    """Each code's group, where every group holds a fifth of the occurrences, as nearly as whole codes allow."""
    order = np.argsort(counts, kind="stable")
    middles = np.cumsum(counts[order]) - counts[order] / 2
    groups = np.empty(len(counts), np.int64)
    groups[order] = GROUPS * middles // counts.sum()
    return groups


def _hits(ranked: Indices, truth: sparse.csr_array) -> NDArray[np.bool_]:
    cases = np.repeat(np.arange(len(ranked)), ranked.shape[1])
    return np.where(ranked == NO_CODE, False, truth[cases, ranked.ravel()].reshape(ranked.shape) > 0)

"""The edges that join a cohort's codes directly: co-occurrence in the training fold, and drug interactions."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ml.arrays import Indices, chunks, owners, spans
from ml.knowledge import Knowledge
from ml.tasks import Task

_FEWEST_BASKETS = 3  # a rarer pair is chance, and would describe single patients
_CODES_AT_ONCE = 512


def with_code_edges(task: Task, knowledge: Knowledge, most: int) -> Knowledge:
    """Join each readable code to `most` codes that it occurs with, and each drug to `most` that it interacts with.

    Co-occurrence is ranked by cosine, and interactions by severity and then by how common the other drug is.
    """
    if not most:
        return knowledge
    baskets = task.training_baskets[:, task.readable]
    counts, of_codes = baskets.sum(axis=0), baskets.T.tocsr()
    interactions = task.cohort.interactions[task.readable][:, task.readable]
    found = []
    for codes in chunks(np.arange(len(counts)), _CODES_AT_ONCE):
        together, severities = of_codes[codes] @ baskets, interactions[codes].astype(np.float64)
        together.data *= (together.data >= _FEWEST_BASKETS) / np.sqrt(counts[together.indices])
        severities.data += counts[severities.indices] / (counts.max() + 1)
        for predicate, strengths in enumerate([together, severities]):
            one, other = np.sort(_strongest(codes, strengths, most), axis=0)
            found.append(np.stack([one, np.full_like(one, predicate), other]))
    return replace(knowledge, code_triples=np.unique(np.hstack(found), axis=1))


def _strongest(codes: Indices, strengths: sparse.csr_array, most: int) -> Indices:
    """code and other code x pairs, from the codes' rows."""
    strengths.data[codes[owners(np.diff(strengths.indptr))] == strengths.indices] = 0
    strengths.eliminate_zeros()
    lengths = np.diff(strengths.indptr)
    rows = owners(lengths)
    best = np.lexsort([strengths.indices, -strengths.data, rows])[spans(strengths.indptr[:-1], lengths.clip(max=most))]
    best_rows = rows[best]
    ones, others = codes[best_rows], strengths.indices[best]
    return np.stack([ones, others])

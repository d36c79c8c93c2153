"""Turn a model's scores into rankings, and measure them."""

from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse

from ml.arrays import Indices, chunks
from ml.metrics import CUTOFFS, NO_CODE
from ml.models.model import Model
from ml.models.sparse import on_device
from ml.tasks import Fold

_MOST_PATIENTS_AT_ONCE = 512


class Rankings(NamedTuple):
    cases: Indices
    codes: Indices
    """cases x ranks, as positions among the cohort's codes, or NO_CODE"""
    scores: np.ndarray


def in_batches(model: Model, patients: Indices) -> list[Indices]:
    """No larger than in training, so that whatever fitted in memory then does now."""
    return chunks(patients, min(model.settings.batch, _MOST_PATIENTS_AT_ONCE))


@torch.no_grad()
def rank(model: Model, patients: Indices, fold: Fold, top: int) -> Rankings:
    task, batches = model.task, in_batches(model, patients)
    given = task.given(fold)
    tops = []
    for batch, scores in zip(batches, model.eval().scores(batches), strict=True):
        if given is not None:
            known = given[task.cases(batch)][:, task.vocabulary].nonzero()
            scores = scores.index_put(tuple(on_device(axis, scores) for axis in known), scores.new_tensor(-torch.inf))
        tops.append(scores.topk(min(top, len(task.vocabulary))))
    values, places = (torch.cat(part).numpy(force=True) for part in zip(*tops, strict=True))
    return Rankings(task.cases(patients), np.where(np.isfinite(values), task.vocabulary[places], NO_CODE), values)


def rankings_and_truth(model: Model, fold: Fold) -> tuple[Indices, sparse.csr_array]:
    """For the fold's cases that have something to predict, in the form that `ml.metrics` takes."""
    rankings = rank(model, model.task.patients(fold), fold, max(CUTOFFS))
    truth = model.task.truth(fold)[rankings.cases]
    has_truth = np.diff(truth.indptr) > 0
    return rankings.codes[has_truth], truth[has_truth]

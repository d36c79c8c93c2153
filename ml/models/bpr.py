"""Learning to rank from pairs of a code that a patient has and one that they lack."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from ml.arrays import Indices
from ml.models.sparse import on_device


def training_triples(interactions: sparse.csr_array) -> Indices:
    """patient, item and an item that the patient lacks x training pairs"""
    patients, items = interactions.nonzero()
    has_choice = np.diff(interactions.indptr)[patients] < interactions.shape[1]
    triples = np.stack([patients, items, items])[:, has_choice].astype(np.int64)
    redraw = np.arange(triples.shape[1])
    while len(redraw):
        triples[2, redraw] = torch.randint(interactions.shape[1], (len(redraw),)).numpy()
        redraw = redraw[interactions[triples[0, redraw], triples[2, redraw]] > 0]
    return triples


def bpr(people: Tensor, items: Tensor, triples: Indices) -> Tensor:
    """`people` has a row for each triple, and `items` one for each item."""
    liked, other = (items.index_select(0, on_device(side, items)) for side in triples[1:])
    return -functional.logsigmoid((people * (liked - other)).sum(dim=1)).mean()

"""What a set of patients shows about each pair of common codes."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from ml.models.diffkg.profiles import Profiles
from ml.models.ridge import leave_own_out
from ml.models.sparse import on_device

_RIDGE = 80
_PRIOR_PATIENTS = 10
_TYPICAL_CODES = 8
_SIZE_POWER = 0.7
"""A patient weighs less by this power of their number of codes, since every patient counts alike in the metrics."""


class PairTables(nn.Module):
    """Rows and columns are places among the paired codes. One more place, the last, stands for every other code."""

    linear: Tensor
    """(places + eras) x places: a ridge regression of each code on the other codes and the eras"""
    pairs: Tensor
    """(places i x places j) x 3: that regression's weight, P(j | i) and P(i | j)"""
    counts: Tensor
    lifts: Tensor
    """eras x places: how much commoner than usual a code is"""

    def __init__(self, places: int, eras: int) -> None:
        super().__init__()
        shapes = {"linear": (places + eras, places), "pairs": (places**2, 3), "counts": (places,)}
        for name, shape in (shapes | {"lifts": (eras, places)}).items():
            self.register_buffer(name, torch.zeros(shape))

    def fit(self, gram: Tensor) -> PairTables:
        """From `gram_of` some patients."""
        places = len(self.counts)
        self.linear = leave_own_out(gram, _RIDGE)[:, :places].contiguous()
        self.counts = gram.diagonal()[:places].clone()
        after = (gram[:places, :places] / (self.counts[:, None] + _PRIOR_PATIENTS)).fill_diagonal_(0)
        self.pairs = torch.stack([self.linear[:places], after, after.T], dim=2).view(-1, 3)
        usual = functional.normalize(self.counts + 1, p=1, dim=0)
        self.lifts = functional.normalize(gram[places:, :places] + places * usual, p=1) / usual
        return self

    def between(self, ones: Tensor, others: Tensor) -> Tensor:
        """The rows of `pairs` for places that broadcast together."""
        rows = ones * len(self.counts) + others
        return self.pairs.index_select(0, rows.flatten()).view(*rows.shape, 3)


def gram_of(profiles: Profiles, columns: Tensor, like: Tensor) -> Tensor:
    """X^T W X, where X holds these codes, an empty column and the eras."""
    sizes = np.diff(profiles.codes.indptr).clip(min=1)
    codes = profiles.codes[:, columns.numpy(force=True)].sign()
    inputs = sparse.hstack([codes, sparse.csr_array((len(sizes), 1)), sparse.csr_array(profiles.eras)], "csr")
    weights = sparse.diags_array((sizes / _TYPICAL_CODES) ** -_SIZE_POWER)
    return on_device((inputs.T @ weights @ inputs).toarray(), like)

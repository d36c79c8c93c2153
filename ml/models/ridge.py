"""Linear prediction of each code from a patient's other codes."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from ml.arrays import Indices


def leave_own_out(gram: Tensor, strength: float) -> Tensor:
    """The B with a zero diagonal that minimises |X - X B|^2 + strength |B|^2, from X^T X."""
    precision = torch.linalg.inv(gram + strength * torch.eye(len(gram), dtype=gram.dtype, device=gram.device))
    weights: Tensor = (-precision / precision.diagonal()).contiguous()
    return weights.fill_diagonal_(0)


def commonest(baskets: sparse.csr_array, most: int) -> Indices:
    """So many columns, in their own order."""
    return np.sort(np.argsort(-baskets.sum(axis=0), kind="stable")[:most])

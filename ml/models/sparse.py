"""Products of fixed sparse matrices with learned dense ones."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import owners

_SENT_AT_ONCE = 2**16
"""Bytes. A larger copy makes the host wait for the GPU, unless it is from pinned memory."""


def on_device(array: np.ndarray, like: Tensor) -> Tensor:
    """Indices as int64 and fractions in the precision of `like`, where `like` is."""
    tensor = torch.as_tensor(array, dtype=like.dtype if array.dtype.kind == "f" else torch.int64)
    if not like.is_cuda:
        return tensor
    return (tensor if tensor.nbytes <= _SENT_AT_ONCE else tensor.pin_memory()).to(like.device, non_blocking=True)


def dense(matrix: sparse.csr_array, like: Tensor) -> Tensor:
    """Filled in where `like` is, so that only the entries travel."""
    places = owners(np.diff(matrix.indptr)) * matrix.shape[1] + matrix.indices
    zeros = like.new_zeros(matrix.shape[0] * matrix.shape[1])
    return zeros.index_add_(0, on_device(places, like), on_device(matrix.data, like)).view(matrix.shape)


def weighted_sums(matrix: sparse.csr_array, rows: Tensor) -> Tensor:
    """`matrix @ rows`, for a matrix that is used once."""
    indices, offsets, weights = (on_device(part, rows) for part in (matrix.indices, matrix.indptr[:-1], matrix.data))
    return functional.embedding_bag(indices, rows, offsets, mode="sum", per_sample_weights=weights)


class SparseMatrix(nn.Module):
    """A matrix that is used at every step. It stays on the device, and its transpose is laid out once."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        super().__init__()
        self._plain, self._transposed = _Rows(matrix), _Rows(matrix.T.tocsr())

    def times(self, rows: Tensor) -> Tensor:
        product: Tensor = _Product.apply(rows, self._plain, self._transposed)
        return product

    def transposed_times(self, rows: Tensor) -> Tensor:
        product: Tensor = _Product.apply(rows, self._transposed, self._plain)
        return product


class _Rows(nn.Module):
    indices: Tensor
    offsets: Tensor
    weights: Tensor

    def __init__(self, matrix: sparse.csr_array) -> None:
        super().__init__()
        for name, part in {"indices": matrix.indices, "offsets": matrix.indptr[:-1], "weights": matrix.data}.items():
            self.register_buffer(name, on_device(part, torch.empty(0)), persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows.detach().contiguous()  # either lack would send embedding_bag down a slower path
        return functional.embedding_bag(self.indices, rows, self.offsets, mode="sum", per_sample_weights=self.weights)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, matrix: Callable[[Tensor], Tensor], transposed: _Rows) -> Tensor:
        ctx.transposed = transposed
        return matrix(rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed(gradient), None, None

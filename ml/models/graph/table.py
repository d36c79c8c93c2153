"""Tensors that every time step reads a part of."""

import math
import warnings
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from ml.arrays import Indices, offsets, owners, spans
from ml.models.sparse import on_device

_BLOCK = 64


class Table:
    """Plain indexing would give each read a gradient as large as the table. Here each adds its rows to a single one."""

    def __init__(self, rows: Tensor) -> None:
        self._store = _Store(rows)
        # Every read depends on the token, so autograd comes to `_Release` after the last of them.
        self._token = _Release.apply(rows, self._store)

    def take(self, indices: Indices) -> Tensor:
        taken: Tensor = _Take.apply(self._token, self._store, on_device(indices, self._token))
        return taken

    def sums(self, indices: Indices, starts: Indices, weights: Tensor) -> Tensor:
        """The weighted sum of the rows at `indices[starts[i] : starts[i + 1]]`, for each i."""
        layout = (torch.as_tensor(part, dtype=torch.int64) for part in (starts, indices))
        sums: Tensor = _Sums.apply(self._token, self._store, *layout, weights)
        return sums

    def transform(self, vectors: Tensor, indices: Indices) -> Tensor:
        """For a table of square matrices: each vector times the matrix at its index. The indices ascend."""
        counts = np.bincount(indices)
        used = np.flatnonzero(counts)
        if vectors.is_cuda:
            return self._transform_at_once(vectors, used, counts[used])
        products: Tensor = _Transform.apply(self._token, self._store, vectors, used.tolist(), counts[used].tolist())
        return products

    def _transform_at_once(self, vectors: Tensor, used: Indices, counts: Indices) -> Tensor:
        """A GPU takes longer to start a small product than to do it, so there all are padded into one."""
        blocks, size = -(-counts // _BLOCK), vectors.shape[1]
        places = on_device(spans(_BLOCK * offsets(blocks)[:-1], counts), vectors)
        padded = vectors.new_zeros(_BLOCK * int(blocks.sum()), size).index_copy(0, places, vectors)
        products = padded.view(-1, _BLOCK, size) @ self.take(np.repeat(used, blocks))
        return products.view(-1, size).index_select(0, places)


class _Store:
    def __init__(self, rows: Tensor) -> None:
        self.rows = rows.detach().contiguous()
        self.collected: Tensor | None = None

    @property
    def gradient(self) -> Tensor:
        if self.collected is None:
            self.collected = torch.zeros_like(self.rows)
        return self.collected


class _Release(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, store: _Store) -> Tensor:
        ctx.store = store
        return rows.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor | None, None]:
        gradient, ctx.store.collected = ctx.store.collected, None
        return gradient, None


class _Take(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, token: Tensor, store: _Store, indices: Tensor) -> Tensor:
        ctx.store = store
        ctx.save_for_backward(indices)
        return store.rows.index_select(0, indices)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, None]:
        ctx.store.gradient.index_add_(0, *ctx.saved_tensors, gradient)
        return None, None, None


class _Sums(torch.autograd.Function):
    """embedding_bag, whose own backward pass takes five times as long as this one."""

    @staticmethod
    def forward(ctx: Any, token: Tensor, store: _Store, starts: Tensor, indices: Tensor, weights: Tensor) -> Tensor:
        ctx.store = store
        ctx.save_for_backward(starts, indices, weights)
        return _bags(store.rows, starts[:-1].numpy(), indices.numpy(), weights.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, None, None, Tensor | None]:
        (starts, indices, weights), rows, gradient = ctx.saved_tensors, ctx.store.rows, gradient.contiguous()
        if rows.is_cuda:  # which has the bandwidth for a row an entry, and no time for the host to sort them
            flows = gradient.index_select(0, on_device(owners(starts.diff().numpy()), rows))
            indices = on_device(indices.numpy(), rows)
            ctx.store.gradient.index_add_(0, indices, weights[:, None] * flows)
            return None, None, None, None, (flows * rows.index_select(0, indices)).sum(dim=1)
        shape = len(gradient), len(rows)
        readers = sparse.csr_array((weights.numpy(force=True), indices.numpy(), starts.numpy()), shape).tocsc()
        used = np.flatnonzero(np.diff(readers.indptr))
        of_rows = _bags(gradient, readers.indptr[used], readers.indices, torch.as_tensor(readers.data))
        ctx.store.gradient.index_add_(0, on_device(used, rows), of_rows)
        return None, None, None, None, _dots(gradient, rows, starts, indices) if ctx.needs_input_grad[-1] else None


class _Transform(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, token: Tensor, store: _Store, vectors: Tensor, used: list[int], counts: list[int]) -> Tensor:
        ctx.store, ctx.used, ctx.counts = store, used, counts
        ctx.save_for_backward(vectors)
        products = torch.empty_like(vectors)
        for index, part, product in zip(used, vectors.split(counts), products.split(counts), strict=True):
            torch.mm(part, store.rows[index], out=product)
        return products

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, Tensor, None, None]:
        (vectors,), transposed, of_matrices = ctx.saved_tensors, ctx.store.rows.mT, ctx.store.gradient
        of_vectors = torch.empty_like(vectors)
        parts = vectors.T.split(ctx.counts, dim=1), gradient.split(ctx.counts), of_vectors.split(ctx.counts)
        for index, part, of_product, of_part in zip(ctx.used, *parts, strict=True):
            torch.mm(of_product, transposed[index], out=of_part)
            of_matrices[index].addmm_(part, of_product)
        return None, None, of_vectors, None, None


def _bags(rows: Tensor, starts: Indices, indices: Indices, weights: Tensor) -> Tensor:
    where, which = on_device(starts, rows), on_device(indices, rows)
    return functional.embedding_bag(which, rows, where, mode="sum", per_sample_weights=weights.contiguous())


def _dots(vectors: Tensor, rows: Tensor, starts: Tensor, indices: Tensor) -> Tensor:
    """Of each vector with the rows in its bag."""
    shape = len(vectors), len(rows)
    if len(indices) >= math.prod(shape):  # more entries than a sparse matrix may have
        return (vectors @ rows.T)[torch.repeat_interleave(starts.diff()), indices]
    # Each entry is a product of its own, so their order and repeats, which the check forbids, do no harm.
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that the layout is in beta
        entries = torch.sparse_csr_tensor(starts, indices, rows.new_zeros(len(indices)), shape, check_invariants=False)
    products: Tensor = torch.sparse.sampled_addmm(entries, vectors, rows.T)
    return products.values()

"""Index arithmetic on rows of unequal length."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Indices = NDArray[np.int64]


def spans(starts: Indices, lengths: Indices) -> Indices:
    """The ranges start, start + 1, ... of these lengths, end to end."""
    ends = np.cumsum(lengths)
    return np.asarray(np.repeat(starts - ends + lengths, lengths) + np.arange(lengths.sum()))


def owners(lengths: Indices) -> Indices:
    """For each element of rows of these lengths, the number of its row."""
    return np.repeat(np.arange(len(lengths)), lengths)


def offsets(lengths: ArrayLike) -> Indices:
    """Where each row starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def chunks(items: Indices, size: int) -> list[Indices]:
    """The last may be shorter."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def incidence(rows: Indices, columns: Indices, shape: tuple[int, int]) -> sparse.csr_array:
    """A matrix of zeros with a one at each (row, column), however often that is listed."""
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape).astype(np.float32)


def row_means(matrix: sparse.csr_array) -> sparse.csr_array:
    """The matrix scaled so that multiplying by it averages. An empty row stays empty."""
    return (sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1)) @ matrix).tocsr()

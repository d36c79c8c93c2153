"""Collaborative filtering by propagation between patients and items."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from ml.arrays import Indices
from ml.models.sparse import SparseMatrix, on_device, weighted_sums


class Propagation(nn.Module):
    """Two layers of x_p <- A x_i and x_i <- A^T x_p, with A[p, i] = 1 / sqrt(|N_p| |N_i|), summed with the inputs:

        items     x_i + A^T (x_p + A x_i)
        patients  x_p + A (x_i + A^T x_p)

    So the patients' side is needed only for those in the batch, and A^T x_p serves every view of the items.
    """

    def __init__(self, interactions: sparse.csr_array, size: int) -> None:
        super().__init__()
        rows, columns = (sparse.diags_array(np.maximum(interactions.sum(axis=axis), 1) ** -0.5) for axis in (1, 0))
        self._rows = (rows @ interactions @ columns).tocsr()
        self._matrix = SparseMatrix(self._rows)
        self.patients = nn.Parameter(nn.init.xavier_uniform_(torch.empty(interactions.shape[0], size)))

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """From items x views x size, to the final items and the items to hand to `of_patients`, in the same shape."""
        halfway = views + self._matrix.transposed_times(self.patients)[:, None]
        return halfway + self._matrix.transposed_times(self._matrix.times(views.flatten(1))).view_as(views), halfway

    def of_patients(self, patients: Indices, halfway: Tensor) -> Tensor:
        """patients x views x size"""
        own = self.patients.index_select(0, on_device(patients, halfway))
        return own[:, None] + weighted_sums(self._rows[patients], halfway.flatten(1)).view(-1, *halfway.shape[1:])

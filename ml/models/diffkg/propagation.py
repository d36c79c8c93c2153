"""Collaborative filtering by propagation between patients and items."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from ml.arrays import Indices
from ml.models.sparse import SparseMatrix, on_device, weighted_sums


class Links(SparseMatrix):
    """A[p, i] = 1 / sqrt(|N_p| |N_i|), over a random share of the interactions."""

    def __init__(self, interactions: sparse.csr_array, share: float = 1) -> None:
        if share < 1:
            interactions = interactions.copy()
            interactions.data *= torch.rand(interactions.nnz).numpy() < share
            interactions.eliminate_zeros()
        rows, columns = (sparse.diags_array(np.maximum(interactions.sum(axis=axis), 1) ** -0.5) for axis in (1, 0))
        super().__init__(scaled := (rows @ interactions @ columns).tocsr())
        self.rows = scaled


class Propagation(nn.Module):
    """LightGCN: two layers of x_p <- A x_i and x_i <- A^T x_p, summed with the inputs. With no links it is plain MF.

        items     x_i + A^T (x_p + A x_i)
        patients  x_p + A (x_i + A^T x_p)

    So the patients' side is needed only for those in the batch, and A^T x_p serves every view of the items.
    """

    def __init__(self, patients: int, size: int) -> None:
        super().__init__()
        self.patients = nn.Parameter(nn.init.xavier_uniform_(torch.empty(patients, size)))

    def forward(self, links: Links, views: Tensor) -> tuple[Tensor, Tensor]:
        """From items x views x size, to the final items and the items to hand to `of_patients`, in the same shape."""
        halfway = views + links.transposed_times(self.patients)[:, None]
        return halfway + links.transposed_times(links.times(views.flatten(1))).view_as(views), halfway

    def of_patients(self, links: Links, patients: Indices, halfway: Tensor) -> Tensor:
        """patients x views x size"""
        own = self.patients.index_select(0, on_device(patients, halfway))
        return own[:, None] + weighted_sums(links.rows[patients], halfway.flatten(1)).view(-1, *halfway.shape[1:])

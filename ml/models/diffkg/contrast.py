"""InfoNCE between two views of the same rows."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ml.arrays import Indices
from ml.models.sparse import on_device

_ANCHORS_AT_ONCE = 256


def contrast(views: Tensor, temperature: float, anchors: Indices | None = None, crowd: Tensor | None = None) -> Tensor:
    """Among all rows' first views, an anchor's second view should find its own. `views` is rows x 2 x size.

    The anchors are all rows by default, and may repeat. `crowd` says how many rows each stands for as a candidate.
    """
    candidates, queries = views.unbind(dim=1)
    distinct, counts = np.unique(np.arange(len(views)) if anchors is None else anchors, return_counts=True)
    rows, shares = on_device(distinct, views), on_device(counts / counts.sum(), views)
    candidates, queries = functional.normalize(candidates), functional.normalize(queries.index_select(0, rows))
    queries = queries / temperature
    crowd = views.new_ones(len(views)) if crowd is None else crowd
    own = shares @ (queries * candidates.index_select(0, rows)).sum(dim=1)
    loss: Tensor = _LogPartition.apply(queries, candidates, shares, crowd) - own
    return loss


class _LogPartition(torch.autograd.Function):
    """The sum over queries q of share_q log(sum over candidates c of crowd_c exp(q . c)).

    Both gradients are taken while a block of similarities is still in the cache, so the whole matrix never exists.
    Cosines over a temperature that the settings allow cannot overflow.
    """

    @staticmethod
    def forward(ctx: Any, queries: Tensor, candidates: Tensor, shares: Tensor, crowd: Tensor) -> Tensor:
        weighted, total = candidates * crowd[:, None], queries.new_zeros(())
        of_queries, of_candidates = torch.empty_like(queries), torch.zeros_like(candidates)
        for block, share, gradient in zip(
            *(x.split(_ANCHORS_AT_ONCE) for x in (queries, shares, of_queries)), strict=True
        ):
            similar = (block @ candidates.T).exp_()
            sums = similar @ crowd
            total += share @ sums.log()
            scale = (share / sums)[:, None]
            torch.mul(similar @ weighted, scale, out=gradient)
            of_candidates.addmm_(similar.T, block * scale)
        ctx.save_for_backward(of_queries, of_candidates * crowd[:, None])
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        of_queries, of_candidates = ctx.saved_tensors
        return gradient * of_queries, gradient * of_candidates, None, None

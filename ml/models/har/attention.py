"""Equations 5 and 7's weights over a hop's edges, where nearly all of HAR's elementwise work lies."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ml.models.har.plan import Hop
from ml.models.sparse import on_device

SLOPE = 0.2


class Scores(NamedTuple):
    """What attention is made of. Each has a row for each head; node scores are in bits, since exp2 is the faster."""

    relations: Tensor
    """The logarithm of equation 3, x states x relations."""
    targets: Tensor
    """Equation 4's terms for the target and the state, x the hop's rows."""
    sources: Tensor
    """Its term for the source, x the rows of the layer before."""


def relation_attention(scores: Scores, hop: Hop) -> Tensor:
    """heads x SLAB x slabs"""
    return columns(scores.relations.flatten(1).exp(), _relation_places(scores, hop))


def edge_weights(scores: Scores, hop: Hop) -> Tensor:
    """SLAB x slabs: relation attention times node attention, summed over heads."""
    of_sources = functional.pad(scores.sources, (0, 1), value=-torch.inf)  # an edge from nobody weighs nothing
    places = _relation_places(scores, hop), *(on_device(part, of_sources) for part in (hop.targets, hop.sources))
    weights: Tensor = _Weights.apply(scores.relations.flatten(1), scores.targets, of_sources, *places)
    return weights


def columns(values: Tensor, indices: Tensor) -> Tensor:
    """`values[:, indices]`, by the operation that is fastest in both directions."""
    return values.gather(1, indices.flatten().expand(len(values), -1)).view(len(values), *indices.shape)


def _added(values: Tensor, indices: Tensor, like: Tensor) -> Tensor:
    """The reverse of `columns`."""
    return torch.zeros_like(like).scatter_add_(1, indices.flatten().expand(len(values), -1), values.flatten(1))


def _relation_places(scores: Scores, hop: Hop) -> Tensor:
    return on_device(hop.states[hop.targets] * scores.relations.shape[2] + hop.relations, scores.relations)


class _Weights(torch.autograd.Function):
    """Works in place and keeps two numbers for each edge and head, where autograd would keep five."""

    @staticmethod
    def forward(ctx: Any, of_relations: Tensor, of_targets: Tensor, of_sources: Tensor, *places: Tensor) -> Tensor:
        relations, targets, sources = places
        scores = functional.leaky_relu_(columns(of_sources, sources).add_(columns(of_targets, targets[None])), SLOPE)
        highest = torch.full_like(of_targets, torch.finfo(scores.dtype).min)
        highest.scatter_reduce_(1, targets.expand(len(scores), -1), scores.amax(dim=1), "amax")
        node = (scores - columns(highest, targets[None])).exp2_()
        totals = _added(node.sum(dim=1), targets, of_targets).clamp_(min=1)
        weights = node.div_(columns(totals, targets[None])).mul_(columns(of_relations.exp(), relations))
        ctx.save_for_backward(of_relations, of_sources, scores, weights, highest + totals.log2(), *places)
        return weights.sum(dim=0)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        of_relations, of_sources, scores, weights, log_totals, relations, targets, sources = ctx.saved_tensors
        flow = weights * gradient.contiguous()
        to_relations = _added(flow, relations, of_relations)
        node = (scores - columns(log_totals, targets[None])).exp2_()
        flow.addcmul_(node, columns(_added(flow.sum(dim=1), targets, log_totals), targets[None]), value=-1)
        torch.ops.aten.leaky_relu_backward(flow, scores, SLOPE, True, grad_input=flow)
        to_targets, to_sources = _added(flow.sum(dim=1), targets, log_totals), _added(flow, sources, of_sources)
        return to_relations, to_targets * math.log(2), to_sources * math.log(2), None, None, None

"""MedPath: Ye et al., "MedPath: Augmenting Health Risk Prediction via Medical Knowledge Paths"."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Indices, offsets, owners
from ml.knowledge import Knowledge
from ml.models.graph import PUBLISHED, GraphModel, GraphSettings, Incoming, Neighbourhood, Table, distinct
from ml.models.sequence import Encoder
from ml.models.sparse import on_device
from ml.tasks import Diagnosis


class MedPath(GraphModel):
    """Its multi-hop encoder. In the state f, over the paths s, r_1, ..., r_k, o of each length k up to `hops`:

        alpha = softmax over paths of (sum over t of delta(f)[r_t] + sum over t < k of tau[r_t, r_t+1])
        z_k   = sum over paths of alpha P_k W_k[r_k] ... W_1[r_1] U e_s,   with P and W diagonal
        z     = sum over k of z_k softmax over k of (Q f . z_k / sqrt(size))

    and o adds GELU(V e_o + V' z) to its code.
    """

    presets = {"default": GraphSettings(), "paper": GraphSettings(**PUBLISHED, self_weight=0)}

    def __init__(self, task: Diagnosis, knowledge: Knowledge, settings: GraphSettings) -> None:
        super().__init__(task, knowledge, settings)
        size, relations = settings.size, knowledge.relations
        self.steps = nn.Parameter(1 + torch.randn(settings.hops, relations, size) / 2)  # W
        self.paddings = nn.Parameter(torch.ones(settings.hops, size))  # P
        self.transitions = nn.Parameter(torch.zeros(relations, relations))  # tau
        self.relevance = nn.Sequential(nn.Linear(size, size), nn.GELU())  # with `relations`, delta
        self.relations = nn.Parameter(self.initial_embeddings(relations) / size**0.5)
        self.start, self.query = nn.Linear(size, size), nn.Linear(size, size)  # U, Q
        self.update = nn.Linear(2 * size, size)  # V, V'

    def encoder(self, visits: sparse.csr_array) -> Encoder:
        near, size = Neighbourhood(self, visits), self.settings.size
        paths, embeddings = _Paths(self, near), Table(near.embeddings)

        def gains(shares: sparse.csr_array, states: Tensor | None) -> Tensor:
            states = self.codes.new_zeros(shares.shape[0], size) if states is None else states
            rows = owners(np.diff(shares.indptr))
            odds = (self.relevance(states) @ self.relations.T).softmax(dim=1)
            sums = torch.stack([paths.sums(k + 1, odds, rows, shares.indices) for k in range(self.settings.hops)])
            by_length = self.paddings[:, None] * sums[..., :-1] / sums[..., -1:].clamp(min=1e-18)
            scores = (by_length * self.query(states)[on_device(rows, states)]).sum(dim=2, keepdim=True) / size**0.5
            heard = (scores.softmax(dim=0) * by_length).sum(dim=0)
            hidden = functional.gelu(self.update(torch.cat([embeddings.take(shares.indices), heard], dim=1)))
            weights = on_device((1 - self.settings.self_weight) * shares.data, hidden)
            return Table(hidden).sums(np.arange(shares.nnz), shares.indptr, weights)

        edges = near.per_visit(near.graph.edges_within(self.settings.hops - 1))
        return near.stateful(near.code_sums, gains, (4 * size + 8 * self.knowledge.relations) * edges)


class _Paths:
    """Sums over paths, a hop at a time, with no path listed. A last column of ones adds up the softmax's divisor."""

    def __init__(self, model: MedPath, near: Neighbourhood) -> None:
        self._graph = graph = near.graph
        self._steps = [Table(step) for step in functional.pad(model.steps, (0, 1), value=1)]
        self._transitions = model.transitions.exp()
        # A path's first hop counts only by its relation, so it is summed once for each target and relation.
        starts, targets, relations = graph.bundles()
        sources = Table(functional.pad(model.start(near.embeddings), (0, 1), value=1))
        sums = sources.sums(graph.sources, starts, model.codes.new_ones(len(graph.sources)))
        self._firsts = Table(sums * self._steps[0].take(relations))
        self._bundles = Incoming(offsets(np.bincount(targets, minlength=graph.size)), targets, relations)

    def sums(self, length: int, odds: Tensor, states: Indices, ends: Indices, onward: Indices | None = None) -> Tensor:
        """Over the paths of this length into each end, in its state, that go on by the relation `onward`."""
        graph, count = self._bundles if length == 1 else self._graph, odds.shape[1]
        edges, degrees = graph.edges_into(ends)
        rows, relations = owners(degrees), graph.relations[edges]
        weights = odds.flatten().gather(0, on_device(states[rows] * count + relations, odds))
        if onward is not None:
            weights = weights * self._transitions.flatten().gather(0, on_device(relations * count + onward[rows], odds))
        if length == 1:
            return self._firsts.sums(edges, offsets(degrees), weights)
        keys, places = distinct((states[rows] * graph.size + graph.sources[edges]) * count + relations)
        pairs, relations = np.divmod(keys, count)
        shorter = self.sums(length - 1, odds, *np.divmod(pairs, graph.size), relations)
        return Table(shorter * self._steps[length - 1].take(relations)).sums(places, offsets(degrees), weights)

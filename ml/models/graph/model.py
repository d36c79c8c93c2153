"""The base of the knowledge encoders."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from ml.arrays import Indices, row_means
from ml.knowledge import Knowledge
from ml.models.graph.incoming import Incoming, distinct
from ml.models.graph.settings import GraphSettings
from ml.models.graph.table import Table
from ml.models.sequence import Encoder, SequenceModel
from ml.models.sparse import on_device, weighted_sums
from ml.tasks import Diagnosis

FLOATS_AT_ONCE = 2**23
FLOATS_KEPT = 2**25
"""For a batch's backward pass. What comes after so many is computed a second time instead."""
_ROOM_ON_A_GPU = 16
"""Both limits are so many times higher there."""
MOST_DENSE_CONCEPTS = 8_192
"""A larger table gets sparse gradients, so that a step touches only the batch's concepts. A GPU would stall on them."""

Gains = Callable[[sparse.csr_array, Tensor | None], Tensor]
"""From some visits' shares and the states before them to what the graph adds to each visit's vector."""


class GraphModel(SequenceModel):
    """In the papers a code is its concept. Here a concept starts as the mean of the codes that map to it, and a code
    keeps its own embedding and takes the mean of what its concepts gain. With a one-to-one map the two agree."""

    settings: GraphSettings

    def __init__(self, task: Diagnosis, knowledge: Knowledge, settings: GraphSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.graph = Incoming.of(knowledge)
        self.shares, self._means = row_means(knowledge.links), row_means(knowledge.links.T.tocsr())
        self._is_codeless = knowledge.is_codeless
        self._own_rows = np.cumsum(self._is_codeless) - 1
        self.concepts = nn.Parameter(self.initial_embeddings(int(self._is_codeless.sum())))

    def embed(self, concepts: Indices) -> Tensor:
        codeless = np.flatnonzero(self._is_codeless[concepts])
        rows = on_device(self._own_rows[concepts[codeless]], self.codes)
        is_sparse = len(self.concepts) > MOST_DENSE_CONCEPTS and not rows.is_cuda
        own = functional.embedding(rows, self.concepts, sparse=is_sparse)
        return weighted_sums(self._means[concepts], self.codes).index_add(0, on_device(codeless, own), own)


class Neighbourhood:
    """The part of the graph that a batch of visits hears from, numbered afresh."""

    def __init__(self, model: GraphModel, visits: sparse.csr_array) -> None:
        shares = (visits @ model.shares).sorted_indices()
        self.concepts, self.graph = model.graph.within(shares.indices.astype(np.int64), model.settings.depth)
        entries = shares.data, np.searchsorted(self.concepts, shares.indices), shares.indptr
        self.shares = sparse.csr_array(entries, (visits.shape[0], len(self.concepts)))
        """visits x concepts: how much of each concept's result a visit reads out."""
        self.embeddings = model.embed(self.concepts)
        self.code_sums = weighted_sums(visits, model.codes)

    def messages(self, maps: Tensor, hidden: Tensor) -> tuple[Table, Indices]:
        """Each source's row times the matrix of each relation that it sends along, and each edge's place in that."""
        pairs, places = distinct(self.graph.relations * self.graph.size + self.graph.sources)
        relations, sources = np.divmod(pairs, self.graph.size)
        return Table(Table(maps).transform(hidden.index_select(0, on_device(sources, hidden)), relations)), places

    def static(self, hidden: Tensor) -> Encoder:
        """For a model whose concepts end as `hidden`, whatever the patient's state."""
        vectors = Table(self.code_sums + weighted_sums(self.shares, hidden - self.embeddings))
        return lambda rows, states: vectors.take(np.arange(rows.start, rows.stop))

    def stateful(self, own: Tensor, gains: Gains, floats: np.ndarray, if_state: np.ndarray | int = 0) -> Encoder:
        """Each visit's row of `own` plus its `gains`, which hold about so many `floats`, and more given a state."""
        room = _ROOM_ON_A_GPU if own.is_cuda else 1
        table, floats, totals, kept = Table(own), floats / room, (floats + if_state) / room, 0

        def encode(rows: slice, states: Tensor | None) -> Tensor:
            nonlocal kept
            shares, costs, pieces = self.shares[rows], (floats if states is None else totals)[rows], []
            cuts = 1 + np.flatnonzero(np.diff(np.cumsum(costs) // FLOATS_AT_ONCE))
            for start, stop in pairwise([0, *cuts, len(costs)]):
                piece = shares[start:stop] if len(cuts) else shares, None if states is None else states[start:stop]
                kept += costs[start:stop].sum() * torch.is_grad_enabled()
                pieces.append(checkpoint(gains, *piece, use_reentrant=False) if kept > FLOATS_KEPT else gains(*piece))
            return table.take(np.arange(rows.start, rows.stop)) + torch.cat(pieces)

        return encode

    def per_visit(self, counts: np.ndarray) -> np.ndarray:
        """Add up a number for each concept over each visit's concepts."""
        return np.asarray(self.shares.sign() @ counts)

"""HAR as the encoder of a next-visit model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor, nn

from ml.arrays import Indices, offsets, owners, row_means, spans
from ml.knowledge import Knowledge, Reach
from ml.models.har.layer import Attention, HarLayer, ReadyLayer, sum_ready_messages
from ml.models.har.plan import Hop, Incoming, in_blocks
from ml.models.sequence import PAPER, SequenceModel, SequenceSettings
from ml.models.sparse import on_device, weighted_sums
from ml.tasks import Diagnosis

PAPER_PREDICATES = (
    "AFFECTS", "AUGMENTS", "CAUSES", "DIAGNOSES", "INTERACTS_WITH", "PART_OF", "PRECEDES", "PREDISPOSES", "PRODUCES",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class HarSettings(SequenceSettings):
    hops: int = 2
    """And as many layers."""
    heads: int = 4
    self_weight: float = 0.8
    """Lambda in equation 8."""
    sharpness: float = 0.03
    """Scales w_r and w_n. At 1, with our size and learning rate, attention soon freezes on arbitrary edges."""
    fan_out: int | None = 16
    paper_scope: bool = False

    @property
    def reach(self) -> Reach:
        return Reach(self.hops, self.fan_out, PAPER_PREDICATES if self.paper_scope else None, self.paper_scope)


class Har(SequenceModel):
    """In the paper a code is its concept. Here a concept starts as the mean of the codes that map to it, and a code
    keeps its own embedding and takes the mean of what its concepts receive. With a one-to-one map the two agree."""

    presets = {
        "default": HarSettings(),
        "paper": HarSettings(
            **vars(PAPER), hops=2, heads=4, self_weight=0.5, sharpness=1, fan_out=None, paper_scope=True
        ),
    }
    settings: HarSettings

    def __init__(self, task: Diagnosis, knowledge: Knowledge, settings: HarSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.graph = Incoming.of(knowledge)
        self.shares = row_means(knowledge.links)
        codeless = np.flatnonzero(knowledge.is_codeless)
        self.origins = row_means(knowledge.stand_ins(codeless))
        self.concepts = nn.Parameter(self.initial_embeddings(len(codeless)))
        self.relations = nn.Parameter(self.initial_embeddings(knowledge.relations))
        self.layers = nn.ModuleList(
            HarLayer(settings.size, settings.heads, knowledge.relations) for _ in range(settings.hops)
        )

    def encoder(self, visits: sparse.csr_array) -> "_Batch":
        return _Batch(self, visits)

    def attention(self, patients: Indices) -> pd.DataFrame:
        """The last layer's attention from each code of each visit, through its concept `via`, to a neighbour.

        `weight` is the mean over heads of the two attentions' product, and `node_weight` that of the node attention.
        `relation_weight` is their ratio: the relation attention, with each head counted by its node attention.
        """
        cohort = self.task.cohort
        visits, counts = cohort.visits_of(patients), cohort.visit_counts[patients]
        before = self.states(patients, counts).roll(1, dims=0)
        before[on_device(offsets(counts)[:-1], before)] = 0
        batch = self.encoder(self.inputs[visits])
        rows, codes = self.inputs[visits].nonzero()
        links = self.knowledge.links[codes].tocoo()
        hops, last_rows = batch.graph.plan(rows[links.row].astype(np.int64), batch.place(links.col), len(self.layers))
        hop, (_, attention) = hops[-1], batch.propagate(hops, before)

        degrees = np.bincount(hop.targets, minlength=len(hop.states))[last_rows]
        edges, link = spans(hop.starts[last_rows], degrees), owners(degrees)
        weight = (attention.weights / self.settings.heads).numpy(force=True)[edges]
        node_weight = attention.node.mean(dim=1).numpy(force=True)[edges]
        return pd.DataFrame({
            "visit": visits[rows[links.row[link]]],
            "code": codes[links.row[link]],
            "via": links.col[link],
            "relation": hop.relations[edges],
            "concept": batch.concepts[batch.graph.sources[hop.edges[edges]]],
            "weight": weight,
            "relation_weight": np.divide(weight, node_weight, out=np.zeros_like(weight), where=node_weight > 0),
            "node_weight": node_weight,
        })  # fmt: skip


class _Batch:
    """What a batch of visits shares: one subgraph, and the first layer's messages along it."""

    def __init__(self, model: Har, visits: sparse.csr_array) -> None:
        self._self_weight = model.settings.self_weight
        self._layers = [
            ReadyLayer(layer, model.relations, model.settings.sharpness)
            for layer in model.layers
            if isinstance(layer, HarLayer)
        ]
        shares = visits @ model.shares
        self.concepts, self.graph = model.graph.within(shares.indices.astype(np.int64), len(self._layers))
        self._shares = shares[:, self.concepts]
        self._embeddings = weighted_sums(model.origins[self.concepts], torch.cat([model.codes, model.concepts]))
        # Of a concept's output, lambda^layers is its own embedding. A code puts its own in that place.
        swap = weighted_sums(visits, model.codes) - weighted_sums(self._shares, self._embeddings)
        self._own = self._self_weight ** len(self._layers) * swap
        blocks = in_blocks(self.graph.relations, self.graph.sources)
        sources = self._embeddings.index_select(0, on_device(blocks.rows, swap))
        self._slots, self._messages = blocks.slots, self._layers[0].transform(sources, blocks)

    def __call__(self, rows: slice, states: Tensor | None) -> Tensor:
        """Equation 9."""
        shares = self._shares[rows]
        if not shares.nnz:
            return self._own[rows]
        visits = owners(np.diff(shares.indptr))
        if states is None:  # all first visits have the zero state, so they share every layer
            states, visits = self._own.new_zeros(1, self._own.shape[1]), np.zeros_like(visits)
        hops, last_rows = self.graph.plan(visits, shares.indices, len(self._layers))
        hidden, _ = self.propagate(hops, states)
        readout = sparse.csr_array((shares.data, last_rows, shares.indptr), (shares.shape[0], len(hidden)))
        return self._own[rows] + weighted_sums(readout, hidden)

    def place(self, concepts: Indices) -> Indices:
        return np.searchsorted(self.concepts, concepts)

    def propagate(self, hops: list[Hop], states: Tensor) -> tuple[Tensor, Attention]:
        """The last layer's rows and its attention."""
        hidden = self._embeddings
        for layer, hop in zip(self._layers, hops, strict=True):
            attention = layer.attend(hidden, states, hop)
            if layer is self._layers[0]:
                received = sum_ready_messages(self._messages, self._slots, attention.weights, hop)
            else:
                received = layer.sum_then_transform(hidden, attention.weights, hop)
            hidden = received.lerp(hidden.index_select(0, on_device(hop.previous, hidden)), self._self_weight)  # (8)
        return hidden, attention

"""HAR's layers over a batch of visits."""

import numpy as np
from scipy import sparse
from torch import Tensor

from ml.arrays import Indices, owners
from ml.models.graph import Neighbourhood
from ml.models.har.layer import HarLayer, ReadyLayer, Rows, sum_ready_messages
from ml.models.har.plan import Hop, plan
from ml.models.har.settings import HarSettings
from ml.models.sequence import Encoder
from ml.models.sparse import on_device, weighted_sums


class Batch:
    """What the visits share: one subgraph, and the first layer's messages along it."""

    def __init__(self, near: Neighbourhood, layers: list[HarLayer], relations: Tensor, settings: HarSettings) -> None:
        self.near, self._settings = near, settings
        *self._inner, self.last = ready = [ReadyLayer(layer, relations, settings) for layer in layers]
        self._embeddings = ready[0].rows(near.embeddings)
        if self._inner:
            self._messages = near.messages(layers[0].message_maps, near.embeddings)

    def encoder(self) -> Encoder:
        near, settings, depth = self.near, self._settings, self._settings.depth
        # Of a concept's output, lambda^layers is its own embedding. A code puts its own in that place.
        own = settings.self_weight**depth * (near.code_sums - weighted_sums(near.shares, near.embeddings))
        edges = np.minimum(near.per_visit(near.graph.edges_within(depth)), depth * len(near.graph.sources))
        return near.stateful(own, self.read_out, edges * (8 + 5 * settings.heads))

    def read_out(self, shares: sparse.csr_array, states: Tensor | None) -> Tensor:
        """Equations 8 and 9. Being linear, they let us add up a visit's last messages before transforming them."""
        visits = owners(np.diff(shares.indptr))
        rows, states, hop = self.before_last(visits, shares.indices, states)
        scale = on_device(shares.data, states)
        weights = self.weigh(rows, states, hop, visits) * scale[on_device(hop.targets, states)]
        received = self.last.sum_then_transform(rows, weights, hop, visits, shares.shape[0])
        return received.lerp(rows.table.sums(hop.previous, shares.indptr, scale), self._settings.self_weight)

    def weigh(self, rows: Rows, states: Tensor, hop: Hop, visits: Indices) -> Tensor:
        """The last layer's weight for each edge. `visits` has the visit of each of the hop's rows."""
        return self.last.attend(rows, states, hop).weights

    def before_last(self, visits: Indices, concepts: Indices, states: Tensor | None) -> tuple[Rows, Tensor, Hop]:
        """What the last layer needs to give these concepts, each in its visit's state."""
        if states is None or self._settings.ablation == "no-state":  # visits in the zero state share these layers
            states, visits = self.near.embeddings.new_zeros(1, self._settings.size), np.zeros_like(visits)
        *hops, last_hop = plan(self.near.graph, visits, concepts.astype(np.int64), self._settings.depth)
        rows = self._embeddings
        for layer, following, hop in zip(self._inner, [*self._inner, self.last][1:], hops, strict=True):
            weights = layer.attend(rows, states, hop).weights
            if rows is self._embeddings:
                received = sum_ready_messages(*self._messages, weights, hop)
            else:
                received = layer.sum_then_transform(rows, weights, hop, np.arange(len(hop.states)), len(hop.states))
            rows = following.rows(received.lerp(rows.table.take(hop.previous), self._settings.self_weight))  # (8)
        return rows, states, last_hop

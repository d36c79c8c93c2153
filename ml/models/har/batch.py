"""HAR's layers over a batch of visits."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from torch import Tensor

from ml.arrays import Indices, owners
from ml.models.graph import Neighbourhood
from ml.models.har.layer import HarLayer, ReadyLayer, Rows, sum_ready_messages
from ml.models.har.plan import Hop, Slabs
from ml.models.har.settings import HarSettings
from ml.models.sequence import Encoder
from ml.models.sparse import on_device, weighted_sums

Eraser = Callable[[np.ndarray, Indices], Indices]
"""From the weight and the visit of each edge of the last layer to the edges that it has to do without."""


class Batch:
    """What the visits share: one subgraph, and the first layer's messages along it."""

    def __init__(self, near: Neighbourhood, layers: list[HarLayer], relations: Tensor, settings: HarSettings) -> None:
        self.near, self.slabs, self._settings = near, Slabs(near.graph), settings
        *self._inner, self.last = ready = [ReadyLayer(layer, relations, settings.sharpness) for layer in layers]
        self._embeddings = ready[0].rows(near.embeddings)
        if self._inner:
            messages, places = near.messages(layers[0].message_maps, near.embeddings)
            self._messages = messages, self.slabs.laid_out(places)

    def encoder(self, erase: Eraser | None) -> Encoder:
        near, settings, depth = self.near, self._settings, self._settings.depth
        # Of a concept's output, lambda^layers is its own embedding. A code puts its own in that place.
        own = settings.self_weight**depth * (near.code_sums - weighted_sums(near.shares, near.embeddings))
        last, every = (near.per_visit(near.graph.edges_within(hops)) for hops in (1, depth))
        inner, per_edge = np.minimum(every - last, (depth - 1) * len(near.graph.sources)), 8 + 2 * settings.heads
        gains = partial(self._read_out, erase)
        return near.stateful(own, gains, per_edge * last, per_edge * inner * (settings.ablation != "no-state"))

    def _read_out(self, erase: Eraser | None, shares: sparse.csr_array, states: Tensor | None) -> Tensor:
        """Equations 8 and 9. Being linear, they let us add up a visit's last messages before transforming them."""
        visits = owners(np.diff(shares.indptr))
        rows, states, hop = self.before_last(visits, shares.indices, states)
        if erase:
            hop = self._without_erased(erase, rows, states, hop, visits)
        scale = on_device(shares.data, states)
        weights = self.last.weights(rows, states, hop, self._settings.ablation) * scale[on_device(hop.targets, states)]
        received = self.last.sum_then_transform(rows, weights, hop, visits, shares.shape[0])
        return received.lerp(rows.table.sums(hop.previous, shares.indptr, scale), self._settings.self_weight)

    def _without_erased(self, erase: Eraser, rows: Rows, states: Tensor, hop: Hop, visits: Indices) -> Hop:
        weights, real = self.last.weights(rows, states, hop, self._settings.ablation), hop.is_real.nonzero()
        erased, sources = erase(weights.numpy(force=True)[real], visits[hop.targets[real[1]]]), hop.sources.copy()
        sources[real[0][erased], real[1][erased]] = hop.nobody
        return hop._replace(sources=sources)

    def before_last(self, visits: Indices, concepts: Indices, states: Tensor | None) -> tuple[Rows, Tensor, Hop]:
        """What the last layer needs to give these concepts, each in its visit's state."""
        if states is None or self._settings.ablation == "no-state":  # visits in the zero state share these layers
            states, visits = self.near.embeddings.new_zeros(1, self._settings.size), np.zeros_like(visits)
        *hops, last_hop = self.slabs.plan(visits, concepts.astype(np.int64), self._settings.depth)
        rows = self._embeddings
        for layer, following, hop in zip(self._inner, [*self._inner, self.last][1:], hops, strict=True):
            weights = layer.weights(rows, states, hop, self._settings.ablation)
            if rows is self._embeddings:
                received = sum_ready_messages(*self._messages, weights, hop)
            else:
                received = layer.sum_then_transform(rows, weights, hop, np.arange(len(hop.states)), len(hop.states))
            rows = following.rows(received.lerp(rows.table.take(hop.previous), self._settings.self_weight))  # (8)
        return rows, states, last_hop

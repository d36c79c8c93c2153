"""Work out which messages some visits need. Nothing here depends on the weights.

Only a visit's own concepts are read out, so the last layer needs only the edges into them, the layer before only the
edges into those edges' sources, and so on. That gives exactly what a pass over the visit's whole subgraph would.
"""

from typing import NamedTuple

import numpy as np

from ml.arrays import Indices, offsets, owners, spans
from ml.models.graph import Incoming, distinct

SLAB = 8


class Hop(NamedTuple):
    """One layer's work. Its rows are pairs of a patient's state and a concept."""

    states: Indices
    previous: Indices
    """Where each row is among the rows of the layer before. For the first layer, those are plain concepts."""
    starts: Indices
    """Where each row's slabs start among the hop's."""
    slabs: Indices
    targets: Indices
    """Each slab's row."""
    relations: Indices
    sources: Indices
    """SLAB x slabs, like `relations`: a row of the layer before, or `nobody`."""
    nobody: int
    """One past the last row of the layer before."""

    @property
    def is_real(self) -> np.ndarray:
        return self.sources < self.nobody


class Slabs:
    """A graph with each concept's edges cut into slabs of one size, the last filled up with edges from nobody.

    Whatever a concept gives to its edges, or gathers from them, is then a dense operation but for one entry a slab.
    """

    def __init__(self, graph: Incoming) -> None:
        self._size, self._counts = graph.size, -(-graph.degrees // SLAB)
        self._starts = offsets(self._counts)
        self._places = spans(SLAB * self._starts[:-1], graph.degrees)
        self.sources = np.ascontiguousarray(self.laid_out(graph.sources, graph.size).T)
        self._relations = np.ascontiguousarray(self.laid_out(graph.relations).T)

    def laid_out(self, values: Indices, filler: int = 0) -> Indices:
        """From a value for each edge, to slabs x SLAB."""
        laid = np.full(SLAB * self._starts[-1], filler)
        laid[self._places] = values
        return laid.reshape(-1, SLAB)

    def plan(self, states: Indices, concepts: Indices, layers: int) -> list[Hop]:
        """The hops that end in these rows, first layer first."""
        counts, size = self._counts[concepts], self._size
        slabs, targets = spans(self._starts[concepts], counts), owners(counts)
        relations, sources = self._relations.take(slabs, axis=1), self.sources.take(slabs, axis=1)
        hop = Hop(states, concepts, offsets(counts), slabs, targets, relations, sources, size)
        if layers == 1:
            return [hop]
        is_real = hop.is_real
        pairs, places = distinct(
            np.concatenate([states * size + concepts, (states[targets] * size + sources)[is_real]])
        )
        sources = np.full_like(sources, len(pairs))
        previous, sources[is_real] = np.split(places, [len(states)])
        last = hop._replace(previous=previous, sources=sources, nobody=len(pairs))
        return [*self.plan(*np.divmod(pairs, size), layers - 1), last]

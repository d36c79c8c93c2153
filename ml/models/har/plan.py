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
    """One layer's work. Its rows are pairs of a patient's state and a concept.

    A row's edges are cut into slabs, and the arrays over edges are SLAB x slabs. So whatever a row gives to its edges,
    or gathers from them, is a dense operation but for one entry a slab.
    """

    states: Indices
    previous: Indices
    """Where each row is among the rows of the layer before. For the first layer, those are plain concepts."""
    starts: Indices
    """Each row's first slab."""
    targets: Indices
    """Each slab's row."""
    edges: Indices
    is_real: np.ndarray
    """False where a row's last edge is repeated to fill a slab."""
    sources: Indices
    relations: Indices


def plan(graph: Incoming, states: Indices, concepts: Indices, layers: int) -> list[Hop]:
    """The hops that end in these rows, first layer first."""
    hops = []
    for layer in reversed(range(layers)):
        firsts, stops = graph.starts[concepts], graph.starts[concepts + 1]
        slabs = -((firsts - stops) // SLAB)
        targets = owners(slabs)
        edges = firsts[targets] + SLAB * spans(np.zeros_like(slabs), slabs) + np.arange(SLAB)[:, None]
        lasts = stops[targets] - 1
        is_real = edges <= lasts
        np.minimum(edges, lasts, out=edges)
        hop = Hop(
            states, concepts, offsets(slabs), targets, edges, is_real, graph.sources[edges], graph.relations[edges]
        )
        if layer:
            heard = states[targets] * graph.size + hop.sources
            pairs, places = distinct(np.concatenate([states * graph.size + concepts, heard.ravel()]))
            hop = hop._replace(previous=places[: len(states)], sources=places[len(states) :].reshape(edges.shape))
            states, concepts = np.divmod(pairs, graph.size)
        hops.append(hop)
    return hops[::-1]

"""Work out which messages a batch of visits needs. Nothing here depends on the weights.

Only a visit's own concepts are read out, so the last layer needs only the edges into them, the layer before only the
edges into those edges' sources, and so on. That gives exactly what a pass over the visit's whole subgraph would.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ml.arrays import Indices, offsets, owners, spans
from ml.knowledge import Knowledge

BLOCK = 32


class Hop(NamedTuple):
    """One layer's work. Its rows are pairs of a patient's state and a concept."""

    states: Indices
    previous: Indices
    """Where each row is among the rows of the layer before. For the first layer, those are plain concepts."""
    starts: Indices
    """Each row's first edge."""
    edges: Indices
    targets: Indices
    sources: Indices
    relations: Indices


class Blocks(NamedTuple):
    """Distinct (relation, row) pairs in blocks of one relation each, so that one batched product transforms them."""

    slots: Indices
    """For each edge, the slot of its pair."""
    rows: Indices
    """For each slot, its row; 0 where it only fills up a block."""
    relations: Indices
    """For each block."""


@dataclass(frozen=True)
class Incoming:
    """A graph as each concept's list of incoming edges."""

    starts: Indices
    sources: Indices
    relations: Indices

    @classmethod
    def of(cls, knowledge: Knowledge) -> Self:
        sources, targets = knowledge.graph.edge_index.numpy()
        degrees = np.bincount(targets, minlength=knowledge.graph.num_nodes)
        return cls(offsets(degrees), sources, knowledge.graph.edge_type.numpy())

    def edges_into(self, concepts: Indices) -> tuple[Indices, Indices]:
        """The edges, and how many each concept has."""
        degrees = self.starts[concepts + 1] - self.starts[concepts]
        return spans(self.starts[concepts], degrees), degrees

    def within(self, seeds: Indices, hops: int) -> tuple[Indices, Self]:
        """The concepts that reach the seeds in so many hops, and their graph, numbered afresh (equation 1)."""
        concepts = np.unique(seeds)
        for _ in range(hops):
            inner, (edges, inner_degrees) = concepts, self.edges_into(concepts)
            concepts, places = np.unique(np.concatenate([inner, self.sources[edges]]), return_inverse=True)
        degrees = np.zeros_like(concepts)
        degrees[places[: len(inner)]] = inner_degrees
        return concepts, type(self)(offsets(degrees), places[len(inner) :], self.relations[edges])

    def plan(self, states: Indices, concepts: Indices, layers: int) -> tuple[list[Hop], Indices]:
        """The hops that end in these (state, concept) pairs, first layer first, and each pair's row in the last."""
        size = len(self.starts)
        pairs, last_rows = np.unique(states * size + concepts, return_inverse=True)
        hops = []
        for layer in reversed(range(layers)):
            states, previous = np.divmod(pairs, size)
            edges, degrees = self.edges_into(previous)
            targets, sources = owners(degrees), self.sources[edges]
            if layer:
                needed = np.concatenate([pairs, states[targets] * size + sources])
                pairs, places = np.unique(needed, return_inverse=True)
                previous, sources = np.split(places, [len(states)])
            hops.append(Hop(states, previous, offsets(degrees)[:-1], edges, targets, sources, self.relations[edges]))
        return hops[::-1], last_rows


def in_blocks(relations: Indices, rows: Indices) -> Blocks:
    size = rows.max(initial=0) + 1
    pairs, pair_of_edge = np.unique(relations * size + rows, return_inverse=True)
    counts = np.bincount(pairs // size)
    blocks = -(-counts // BLOCK)
    slots = spans(offsets(blocks)[:-1] * BLOCK, counts)
    row_of_slot = np.zeros(blocks.sum() * BLOCK, np.int64)
    row_of_slot[slots] = pairs % size
    return Blocks(slots[pair_of_edge], row_of_slot, owners(blocks))

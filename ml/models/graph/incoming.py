"""A graph laid out for gathering messages."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.arrays import Indices, offsets, owners, spans
from ml.knowledge import Knowledge


@dataclass(frozen=True)
class Incoming:
    """A graph as each concept's list of incoming edges, in order of relation."""

    starts: Indices
    sources: Indices
    relations: Indices

    @classmethod
    def of(cls, knowledge: Knowledge) -> Self:
        sources, targets = knowledge.graph.edge_index.numpy()
        degrees = np.bincount(targets, minlength=knowledge.graph.num_nodes)
        return cls(offsets(degrees), sources, knowledge.graph.edge_type.numpy())

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def degrees(self) -> Indices:
        return np.diff(self.starts)

    def edges_into(self, concepts: Indices) -> tuple[Indices, Indices]:
        """The edges, and how many each concept has."""
        degrees = self.starts[concepts + 1] - self.starts[concepts]
        return spans(self.starts[concepts], degrees), degrees

    def within(self, seeds: Indices, hops: int) -> tuple[Indices, Self]:
        """The concepts that reach the seeds in so many hops, and their graph, numbered afresh (HAR's equation 1)."""
        concepts = np.unique(seeds)
        for _ in range(hops):
            inner, (edges, inner_degrees) = concepts, self.edges_into(concepts)
            concepts, places = distinct(np.concatenate([inner, self.sources[edges]]))
        degrees = np.zeros_like(concepts)
        degrees[places[: len(inner)]] = inner_degrees
        return concepts, type(self)(offsets(degrees), places[len(inner) :], self.relations[edges])

    def bundles(self) -> tuple[Indices, Indices, Indices]:
        """Edges with the same target and relation lie together: where each bundle starts, its target and relation."""
        targets = owners(self.degrees)
        firsts = np.flatnonzero(np.diff(targets, prepend=-1) | np.diff(self.relations, prepend=-1))
        return np.append(firsts, len(targets)), targets[firsts], self.relations[firsts]

    def edges_within(self, hops: int) -> np.ndarray:
        """For each concept, at least as many edges as its messages cross in so many hops."""
        counts = np.zeros(self.size)
        for _ in range(hops):
            counts = np.diff(np.append(0, np.cumsum(1 + counts[self.sources]))[self.starts])
        return counts


def distinct(keys: Indices) -> tuple[Indices, Indices]:
    """The sorted values, and each key's place among them. Keys that lie close together need no sorting."""
    size = keys.max(initial=0) + 1
    if size > 8 * keys.size:
        return np.unique(keys, return_inverse=True)
    is_used, places = np.zeros(size, bool), np.empty(size, np.int64)
    is_used[keys] = True
    values = np.flatnonzero(is_used)
    places[values] = np.arange(len(values))
    return values, places[keys]

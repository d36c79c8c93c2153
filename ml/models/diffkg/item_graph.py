"""The knowledge graph as DiffKG sees it: triples that touch an item."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse

from ml.arrays import Indices, incidence, owners, spans
from ml.knowledge import CODE_PREDICATES, Knowledge


@dataclass(frozen=True)
class ItemGraph:
    """Entities are the items (the task's readable codes), then the concepts that no item stands for."""

    items: int
    concepts: Indices
    """The knowledge graph's concept behind each entity after the items."""
    triples: Indices
    """subject, predicate and object x triples"""
    predicates: list[str]
    """The literature's come first."""

    @classmethod
    def lifted(cls, knowledge: Knowledge, most_concepts: int) -> Self:
        """Put the codes that map to a concept in its place, and keep the other concepts that have the most edges."""
        items, size = knowledge.links.shape
        predicates = list(knowledge.graph.predicates)
        backward, predicate = knowledge.decode(knowledge.graph.edge_type.numpy())
        ends = knowledge.graph.edge_index.numpy()
        subjects, objects = np.where(backward, ends[::-1], ends)

        degrees = np.bincount(ends.ravel(), minlength=size) * knowledge.is_codeless
        concepts = np.sort(np.argsort(-degrees, kind="stable")[: min(most_concepts, np.count_nonzero(degrees))])
        entities = knowledge.stand_ins(concepts)

        triples = np.stack([subjects, predicate, objects])
        for end in (0, 2):
            counts = np.diff(entities.indptr)[triples[end]]
            stand_ins = entities.indices[spans(entities.indptr[triples[end]], counts)]
            triples = triples[:, owners(counts)]
            triples[end] = stand_ins
        is_useful = (triples[0] != triples[2]) & (np.minimum(triples[0], triples[2]) < items)
        triples = np.unique(triples[:, is_useful], axis=1)
        if knowledge.code_triples.size:
            triples = np.hstack([triples, knowledge.code_triples + np.c_[[0, len(predicates), 0]]])
            predicates += CODE_PREDICATES
        return cls(items, concepts, triples, predicates)

    @property
    def entities(self) -> int:
        return self.items + len(self.concepts)

    @cached_property
    def all_messages(self) -> Indices:
        return self.messages(self.triples)

    @property
    def literature_edges(self) -> int:
        is_literature = np.isin(self.predicates, CODE_PREDICATES, invert=True)
        return int(is_literature[self.all_messages[1] // 2].sum())

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """items x entities, in either direction: the rows that are diffused."""
        neighbours, _, items = self.all_messages
        return incidence(items, neighbours, (self.items, self.entities))

    @cached_property
    def linked(self) -> Indices:
        """The items that have an edge. The others give the denoiser nothing to work on."""
        return np.flatnonzero(np.diff(self.adjacency.indptr))

    def messages(self, triples: Indices) -> Indices:
        """Those of `both_ways` that reach an item, by item."""
        edges = self.both_ways(triples)
        return edges[:, np.argsort(edges[2], kind="stable")[: np.count_nonzero(edges[2] < self.items)]]

    @staticmethod
    def both_ways(triples: Indices) -> Indices:
        """source, relation and target x edges. Predicate p is relation 2p to its object and 2p + 1 back."""
        subjects, predicates, objects = triples
        return np.hstack([[subjects, 2 * predicates, objects], [objects, 2 * predicates + 1, subjects]])

    def rebuilt(self, chosen: Indices) -> tuple[np.ndarray, Indices]:
        """Which triples stay, given the entities that each linked item chose, and the triples to add.

        A pair stays if either end chose it. An added triple takes a predicate of its own, after all real ones.
        """
        wanted = np.unique(self.pair(np.repeat(self.linked, chosen.shape[1]), chosen.ravel()))
        known = self.pair(self.triples[0], self.triples[2])
        subjects, objects = np.divmod(np.setdiff1d(wanted, known), self.entities)
        return np.isin(known, wanted), np.stack([subjects, np.full_like(subjects, len(self.predicates)), objects])

    def pair(self, one: Indices, other: Indices) -> Indices:
        """A number for two entities, the same in either order."""
        return np.asarray(np.minimum(one, other, dtype=np.int64) * self.entities + np.maximum(one, other))


def sampled(messages: Indices, most: int | None) -> Indices:
    """Of messages in order of their target, at most so many for each target, at random."""
    if most is None:
        return messages
    shuffled = np.lexsort([torch.rand(messages.shape[1]).numpy(), messages[2]])
    return messages[:, shuffled[np.arange(len(shuffled)) - np.searchsorted(messages[2], messages[2]) < most]]

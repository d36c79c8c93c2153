"""Stand-ins for the knowledge graph. A model owes to its graph only what it cannot do with these."""

from dataclasses import replace
from typing import Literal

import numpy as np
import torch

from ml.arrays import Indices
from ml.knowledge import Knowledge, concept_graph

Control = Literal["none", "shuffled"]
_ROUNDS = 20
"""Each offers every triple one swap."""


def controlled(knowledge: Knowledge, control: Control, seed: int) -> Knowledge:
    """Codes keep their concepts under both controls. Only the edges go, or are dealt again."""
    if control == "shuffled":
        return _shuffled(knowledge, np.random.default_rng(seed))
    mapped = np.flatnonzero(~knowledge.is_codeless)
    graph = concept_graph([knowledge.graph.concepts[concept] for concept in mapped], [])
    return replace(knowledge, graph=graph, links=knowledge.links[:, mapped])


def rewired(triples: Indices, random: np.random.Generator, groups: Indices | None = None) -> Indices:
    """Distinct triples (subject, predicate and object x triples), with their objects swapped at random.

    Only triples of one predicate and group swap, and never into a loop or a repeat. So every concept is the subject
    and the object of as many as before, and where degrees leave no choice, a triple stays.
    """
    subjects, predicates, objects = triples.astype(np.int64)
    size = triples.max(initial=0) + 1
    stems = (predicates * size + subjects) * size
    kinds = predicates if groups is None else groups * size + predicates
    for _ in range(_ROUNDS):
        order = random.permutation(len(kinds))
        order = order[np.argsort(kinds[order], kind="stable")][random.integers(2) :]  # lest a kind's two never meet
        pairs = order[: len(order) // 2 * 2].reshape(-1, 2)
        # Some sit out, or a small graph would always make an even number of swaps, and miss half its forms.
        pairs = pairs[(kinds[pairs[:, 0]] == kinds[pairs[:, 1]]) & (random.random(len(pairs)) < 0.8)]
        offered = objects[pairs[:, ::-1]]
        keys = np.concatenate([(stems[pairs] + offered).ravel(), stems + objects])
        _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_new = counts[places[: pairs.size]].reshape(-1, 2) == 1
        swaps = (is_new & (subjects[pairs] != offered)).all(axis=1)
        objects[pairs[swaps]] = offered[swaps]
    return np.stack([subjects, predicates, objects])


def _shuffled(knowledge: Knowledge, random: np.random.Generator) -> Knowledge:
    """A cap can leave a triple only one of its two edges, so triples swap with those that have the same ones."""
    graph = knowledge.graph.clone()
    backward, predicates = knowledge.decode(graph.edge_type.numpy())
    ends = graph.edge_index.numpy()
    subjects, objects = np.where(backward, ends[::-1], ends)
    keys = (predicates * graph.num_nodes + subjects) * graph.num_nodes + objects
    _, firsts, triple_of = np.unique(keys, return_index=True, return_inverse=True)
    directions = np.bincount(triple_of, 1 + backward).astype(np.int64)
    objects = rewired(np.stack([subjects, predicates, objects])[:, firsts], random, directions)[2, triple_of]
    ends = np.where(backward, [objects, subjects], [subjects, objects])
    order = np.lexsort([ends[0], graph.edge_type.numpy(), ends[1]])
    graph.edge_index, graph.edge_type = torch.from_numpy(ends[:, order]).contiguous(), graph.edge_type[order]
    return replace(knowledge, graph=graph)

"""The knowledge graph as PyTorch Geometric tensors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor
from torch_geometric.data import Data

from ml.arrays import Indices, incidence, owners

Edge = tuple[str, str, str, bool]
"""source, predicate, target, and whether it runs against its triple, from object to subject"""

CODE_PREDICATES = ("CO_OCCURS_IN_COHORT", "DDI")
"""These edges are not from the literature, and their names must not look as if they were."""


def concept_graph(concepts: Iterable[str], edges: Iterable[Edge]) -> Data:
    """A `Data` over these concepts and the ends of these edges, with the edges sorted by target.

    `concepts` and `predicates` list the names. An `edge_type` is the position of its predicate for an edge from subject
    to object, and that plus the number of predicates for one the other way.
    """
    table = pd.DataFrame(edges, columns=["source", "predicate", "target", "backward"])
    nodes = pd.Index(sorted({*concepts, *table["source"].unique(), *table["target"].unique()}))
    predicates = pd.Index(sorted(table["predicate"].unique()))
    ends = np.stack([nodes.get_indexer(table["source"]), nodes.get_indexer(table["target"])])
    types = predicates.get_indexer(table["predicate"]) + len(predicates) * table["backward"].to_numpy(np.int64)
    order = np.lexsort([ends[0], types, ends[1]])
    return Data(
        edge_index=torch.from_numpy(ends[:, order]).contiguous(),
        edge_type=torch.from_numpy(types[order]),
        concepts=nodes.tolist(),
        predicates=predicates.tolist(),
        num_nodes=len(nodes),
    )


@dataclass(frozen=True)
class Reach:
    """How much of the knowledge graph a model reads around its codes' concepts."""

    hops: int
    fan_out: int | None
    """Of each concept's edges, this many with the most evidence."""
    predicates: Sequence[str] | None = None
    mapped_only: bool = False
    """Keep only the concepts that a code maps to, and only the codes that map to a concept."""
    with_context: bool = False
    """Link all the task's readable codes, not only its vocabulary."""
    mapped_fan_out: int = 0
    """Besides, each mapped concept's so many best-evidenced edges from other mapped concepts."""


@dataclass(frozen=True)
class Knowledge:
    graph: Data
    links: sparse.csr_array
    """The task's vocabulary (or readable codes) x concepts, with a one where the code maps to the concept."""
    code_triples: Indices = field(default_factory=lambda: np.empty((3, 0), np.int64))
    """subject, place in CODE_PREDICATES and object x the edges that join two of those codes directly"""
    starts: np.ndarray | None = None
    """readable codes x size: what their embeddings start from, if not at random"""

    @classmethod
    def around(cls, concepts_of_codes: Sequence[Sequence[str]], edges: Iterable[Edge]) -> Self:
        mapped = [concept for concepts in concepts_of_codes for concept in concepts]
        graph = concept_graph(mapped, edges)
        codes = owners(np.array([len(concepts) for concepts in concepts_of_codes], np.int64))
        shape = len(concepts_of_codes), graph.num_nodes
        return cls(graph, incidence(codes, pd.Index(graph.concepts).get_indexer(mapped), shape))

    def stored(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """The tensors and the names that a run folder keeps."""
        graph, links = self.graph, torch.from_numpy(np.stack(self.links.nonzero()))
        tensors = {"links": links, "edge_index": graph.edge_index, "edge_type": graph.edge_type}
        if self.code_triples.size:
            tensors["code_triples"] = torch.from_numpy(self.code_triples).contiguous()
        return tensors, {"concepts": graph.concepts, "predicates": graph.predicates, "linked": self.links.shape[0]}

    @classmethod
    def from_stored(cls, tensors: Mapping[str, Tensor], names: Mapping[str, Any]) -> Self:
        graph = Data(
            edge_index=tensors["edge_index"],
            edge_type=tensors["edge_type"],
            concepts=names["concepts"],
            predicates=names["predicates"],
            num_nodes=len(names["concepts"]),
        )
        codes, concepts = tensors["links"].numpy()
        knowledge = cls(graph, incidence(codes, concepts, (names["linked"], graph.num_nodes)))
        if "code_triples" in tensors:
            return replace(knowledge, code_triples=tensors["code_triples"].numpy())
        return knowledge

    @property
    def relations(self) -> int:
        """The number of edge types."""
        return 2 * len(self.graph.predicates)

    def decode(self, edge_types: Indices) -> tuple[Indices, Indices]:
        """Whether each runs from object to subject, and its predicate."""
        return np.divmod(edge_types, max(len(self.graph.predicates), 1))

    @property
    def is_codeless(self) -> np.ndarray:
        """For each concept, whether no code maps to it."""
        return np.asarray(self.links.sum(axis=0) == 0)

    def stand_ins(self, own: Indices) -> sparse.csr_array:
        """concepts x (the vocabulary, then `own`): a concept's codes stand for it, and each of `own` for itself."""
        themselves = incidence(own, np.arange(len(own)), (self.graph.num_nodes, len(own)))
        return sparse.hstack([self.links.T, themselves], "csr")

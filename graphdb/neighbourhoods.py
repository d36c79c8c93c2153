"""Concepts' neighbourhoods, fetched when first needed and never twice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from graphdb.connection import Graph
from graphdb.errors import GraphError
from graphdb.shortlists import Edge, best_edges

MOST_EDGES_READ = 20_000_000
"""Without a cap, so many relationships take about 3 GB of memory."""
_CONCEPTS_A_QUERY = 5_000
_UNCAPPED = 2**31 - 1


class Neighbourhood(NamedTuple):
    """One concept's edges as columns. An inverse edge points from the neighbour to the concept."""

    neighbours: list[str]
    predicates: list[str]
    inverses: list[bool]


@dataclass(frozen=True)
class Scope:
    """Which edges count. None means no restriction."""

    sources: Sequence[str]
    fan_out: int | None = None
    predicates: Sequence[str] | None = None
    within: Sequence[str] | None = None
    generic: bool = False
    """Whether edges to generic concepts count."""


class Neighbourhoods:
    def __init__(self, graph: Graph, scope: Scope) -> None:
        self._graph = graph
        self._scope = scope
        self._predicates = None if scope.predicates is None else set(scope.predicates)
        self._within = None if scope.within is None else set(scope.within)
        self._known: dict[str, Neighbourhood] = {}

    def of(self, concepts: Iterable[str]) -> dict[str, Neighbourhood]:
        wanted = sorted(set(concepts))
        missing = [concept for concept in wanted if concept not in self._known]
        if not self._scope.fan_out and self._within is None:
            require_room(self._graph, [*self._known, *missing], "Cap the fan-out, or ask for fewer hops.")
        for start in range(0, len(missing), _CONCEPTS_A_QUERY):
            ids = missing[start : start + _CONCEPTS_A_QUERY]
            found = {} if self._scope.generic else self._from_shortlists(ids)
            self._known |= found | self._from_edges([concept for concept in ids if concept not in found])
        return {concept: self._known[concept] for concept in wanted}

    def around(self, seeds: Iterable[str], hops: int) -> dict[str, Neighbourhood]:
        """The neighbourhoods that a message crosses on its way to a seed from `hops` edges away."""
        found = self.of(seeds)
        for _ in range(hops - 1):
            found = self.of({*found, *(neighbour for edges in found.values() for neighbour in edges.neighbours)})
        return found

    def _from_shortlists(self, ids: list[str]) -> dict[str, Neighbourhood]:
        """For those concepts whose shortlists settle the matter."""
        [row] = self._graph.read("extract/shortlists", ids=ids, sources=self._scope.sources)
        return {
            concept: _as_columns(edges)
            for concept, shortlists in zip(row["ids"], row["shortlists"], strict=True)
            if (edges := best_edges(shortlists, self._scope.fan_out or None, self._counts)) is not None
        }

    def _from_edges(self, ids: list[str]) -> dict[str, Neighbourhood]:
        parameters = vars(self._scope) | {"fan_out": self._scope.fan_out or _UNCAPPED}
        rows = self._graph.read("extract/neighbourhoods", ids=ids, **parameters) if ids else []
        found = {row.pop("id"): Neighbourhood(**row) for row in rows}
        return {concept: found.get(concept, Neighbourhood([], [], [])) for concept in ids}

    def _counts(self, neighbour: str, predicate: str) -> bool:
        return (
            neighbour not in self._generic
            and (self._predicates is None or predicate in self._predicates)
            and (self._within is None or neighbour in self._within)
        )

    @cached_property
    def _generic(self) -> set[str]:
        return set(self._graph.read("extract/generic")[0]["ids"])


def require_room(graph: Graph, concepts: Iterable[str], remedy: str) -> None:
    """Refuse to read all the edges of these concepts if they would not fit in memory."""
    if (edges := graph.read("extract/degree", ids=list(concepts))[0]["edges"]) > MOST_EDGES_READ:
        raise GraphError(
            f"The concepts asked for have {edges:,} relationships, too many for memory; "
            f"the limit is {MOST_EDGES_READ:,}. {remedy}"
        )


def _as_columns(edges: list[Edge]) -> Neighbourhood:
    return Neighbourhood([edge[0] for edge in edges], [edge[1] for edge in edges], [edge[2] for edge in edges])

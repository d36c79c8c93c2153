"""Concepts' neighbourhoods, fetched when first needed and never twice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphdb.connection import Graph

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


class Neighbourhoods:
    def __init__(self, graph: Graph, scope: Scope) -> None:
        self._graph = graph
        self._parameters = vars(scope) | {"fan_out": scope.fan_out or _UNCAPPED}
        self._known: dict[str, Neighbourhood] = {}

    def of(self, concepts: Iterable[str]) -> dict[str, Neighbourhood]:
        wanted = sorted(set(concepts))
        missing = [concept for concept in wanted if concept not in self._known]
        for start in range(0, len(missing), _CONCEPTS_A_QUERY):
            ids = missing[start : start + _CONCEPTS_A_QUERY]
            rows = self._graph.read("extract/neighbourhoods", ids=ids, **self._parameters)
            self._known |= {concept: Neighbourhood([], [], []) for concept in ids}
            self._known |= {row.pop("id"): Neighbourhood(**row) for row in rows}
        return {concept: self._known[concept] for concept in wanted}

    def around(self, seeds: Iterable[str], hops: int) -> dict[str, Neighbourhood]:
        """The neighbourhoods that a message crosses on its way to a seed from `hops` edges away."""
        found = self.of(seeds)
        for _ in range(hops - 1):
            found = self.of({*found, *(neighbour for edges in found.values() for neighbour in edges.neighbours)})
        return found

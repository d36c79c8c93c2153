"""One visit's k-hop subgraph."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphdb.catalog import Catalog
from graphdb.connection import Graph
from graphdb.errors import GraphError
from graphdb.neighbourhoods import Neighbourhoods, Scope, require_room

MOST_HOPS = 3
_IF_TOO_LARGE = "Cap the fan-out, as in --fan-out 32, or ask for fewer --hops."


@dataclass(frozen=True)
class Subgraph:
    seeds: list[str]
    """The concepts that the visit's diagnoses map to."""
    nodes: list[str]
    edges: list[tuple[str, str, str]]


def visit_subgraph(
    graph: Graph,
    visit: str,
    hops: int,
    *,
    cohort: str | None = None,
    sources: Sequence[str] = (),
    fan_out: int | None = None,
) -> Subgraph:
    """All concepts within `hops` edges of the seeds, in either direction, and all edges among them.

    With `fan_out`, only what training reads: each concept's best-evidenced edges, and none to a generic concept.
    """
    if not 1 <= hops <= MOST_HOPS:
        raise GraphError(f"--hops must be from 1 to {MOST_HOPS}.")
    catalog = Catalog(graph)
    sources = [load.name for load in catalog.complete("knowledge", sources)]
    seeds = _seeds(graph, catalog, visit, cohort, sources)
    return _capped(graph, seeds, hops, Scope(sources, fan_out)) if fan_out else _whole(graph, seeds, hops, sources)


def _capped(graph: Graph, seeds: list[str], hops: int, scope: Scope) -> Subgraph:
    triples = {
        (neighbour, predicate, concept) if inverse else (concept, predicate, neighbour)
        for concept, neighbourhood in Neighbourhoods(graph, scope).around(seeds, hops).items()
        for neighbour, predicate, inverse in zip(*neighbourhood, strict=True)
    }
    nodes = {*seeds, *(end for subject, _, other in triples for end in (subject, other))}
    return Subgraph(seeds, sorted(nodes), sorted(triples))


def _whole(graph: Graph, seeds: list[str], hops: int, sources: list[str]) -> Subgraph:
    nodes, walked = set(seeds), set[str]()
    for _ in range(hops):
        frontier, step = sorted(nodes - walked), 1
        walked |= nodes
        while frontier:  # in growing steps, so that a request that is too large is refused early
            nodes.update(graph.read("extract/next_hop", ids=frontier[:step], sources=sources)[0]["ids"])
            require_room(graph, nodes, _IF_TOO_LARGE)
            frontier, step = frontier[step:], 8 * step
    triples = {
        (row["subject"], predicate, other)
        for row in graph.read("extract/edges_among", ids=list(nodes), sources=sources)
        for predicate, other in zip(row["predicates"], row["objects"], strict=True)
    }
    return Subgraph(seeds, sorted(nodes), sorted(triples))


def _seeds(graph: Graph, catalog: Catalog, visit: str, cohort: str | None, sources: list[str]) -> list[str]:
    if not catalog.loads or cohort:
        cohort = catalog.cohort(cohort).name
    rows = graph.read("extract/visit_concepts", visit=visit, cohort=cohort, sources=sources)
    if not rows:
        raise GraphError(f"There is no visit {visit!r}. `kg query timeline --param patient=ID` lists a patient's.")
    if len(rows) > 1:
        cohorts = ", ".join(row["cohort"] for row in rows)
        raise GraphError(f"Several cohorts have a visit {visit!r}. Choose with --cohort: {cohorts}.")
    catalog.cohort(rows[0]["cohort"])
    catalog.complete("map")
    return sorted(rows[0]["concepts"])

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphdb.errors import GraphError
from graphdb.loading import load
from graphdb.neighbourhoods import Neighbourhoods, Scope
from graphdb.sources import ConceptMap, Records, Triples
from graphdb.subgraph import visit_subgraph
from tests.graphs import run

CONCEPTS = [f"C000000{n}" for n in range(6)] + ['a"\\', "é", "Z"]
GENERIC = "C0000005"


@pytest.fixture
def triples(graph, file, monkeypatch):
    """Two overlapping sources with shortlists so short that most are cut off. Only one finds a concept generic."""
    monkeypatch.setattr("graphdb.shortlists.LENGTH", 6)
    monkeypatch.setattr("graphdb.writers.knowledge._EDGES_A_PASS", 20)
    draw, triples = random.Random(0), {}
    for source, size, generic in (("one", 45, None), ("two", 20, file("generic.csv", f"cui\n{GENERIC}\n"))):
        triples[source] = {
            (draw.choice(CONCEPTS), draw.choice("PQ"), draw.choice(CONCEPTS)): draw.randint(1, 4) for _ in range(size)
        }
        rows = "".join(f"{s},{p},{o},{evidence}\n" for (s, p, o), evidence in triples[source].items())
        path = file(f"{source}.csv", "subject,predicate,object,evidence\n" + rows)
        load(graph, Triples(path, generic_concepts=generic))
    return triples


def plain(triples, concept, scope):
    ranked = sorted(
        (-evidence, other, p, inverse)
        for source in scope.sources
        for (s, p, o), evidence in triples[source].items()
        for near, other, inverse in ((s, o, False), (o, s, True))
        if near == concept != other
        and (scope.generic or other != GENERIC)
        and (scope.predicates is None or p in scope.predicates)
        and (scope.within is None or other in scope.within)
    )
    return list(dict.fromkeys(entry[1:] for entry in ranked))[: scope.fan_out]


def fetched(graph, scope):
    found = Neighbourhoods(graph, scope).of([*CONCEPTS, "unknown"])
    return {concept: list(zip(*columns, strict=True)) for concept, columns in found.items()}


@pytest.mark.parametrize("format_1_sources", [[], ["two"]])
def test_the_best_edges_are_those_that_a_plain_sort_gives(graph, triples, format_1_sources):
    run(graph, "MATCH (list:Shortlist) WHERE list.source IN $old DELETE list", old=format_1_sources)

    @given(
        st.builds(
            Scope,
            sources=st.sampled_from([["one"], ["two"], ["one", "two"]]),
            fan_out=st.none() | st.integers(1, 8),
            predicates=st.sampled_from([None, ["P"]]),
            within=st.sampled_from([None, CONCEPTS[2:]]),
            generic=st.sampled_from([False, False, False, True]),
        )
    )
    def check(scope):
        assert fetched(graph, scope) == {concept: plain(triples, concept, scope) for concept in [*CONCEPTS, "unknown"]}

    check()


def test_a_capped_neighbourhood_reads_no_edge(graph, triples):
    before = fetched(graph, Scope(["one", "two"], 2))
    run(graph, "MATCH (:Concept)-[edge]->() DELETE edge")
    assert fetched(graph, Scope(["one", "two"], 2)) == before


def test_a_subgraph_too_large_for_memory_is_refused_and_the_remedy_works(graph, triples, file, monkeypatch):
    load(graph, Records(file("visits.csv", "patient,visit,time,system,code\np,v,1,icd9cm,042\n")))
    load(graph, ConceptMap(file("map.csv", f"system,code,cui\nicd9cm,042,{CONCEPTS[0]}\n")))
    monkeypatch.setattr("graphdb.neighbourhoods.MOST_EDGES_READ", 30)
    with pytest.raises(GraphError, match="--fan-out"):
        visit_subgraph(graph, "v", 2)
    with pytest.raises(GraphError, match="Cap the fan-out"):
        Neighbourhoods(graph, Scope(["one"])).around(CONCEPTS[:1], 2)
    scope = Scope(["one", "two"], 2)
    near = [CONCEPTS[0], *(other for other, _, _ in plain(triples, CONCEPTS[0], scope))]
    assert set(visit_subgraph(graph, "v", 2, fan_out=2).edges) == {
        (other, p, concept) if inverse else (concept, p, other)
        for concept in near
        for other, p, inverse in plain(triples, concept, scope)
    }

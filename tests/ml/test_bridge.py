"""What Cypher extracts, held against networkx."""

from collections import Counter

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphdb import neighbourhoods, subgraph
from graphdb.errors import GraphError
from graphdb.loading import load
from graphdb.sources import ConceptMap, Records, SemMed, Triples
from ml.bridge import GraphStore, visit_data
from ml.knowledge import Reach
from tests.graphs import wipe

concepts = st.sampled_from("abcdefghijkl")
triples = st.lists(st.tuples(concepts, st.sampled_from(["CAUSES", "TREATS"]), concepts), min_size=1, max_size=14)
links = st.lists(st.tuples(st.sampled_from(["001", "002", "003"]), concepts), min_size=1, max_size=4)


def table(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def fill(graph, file):
    """Visit v has the diagnoses 001 and 002, and a drug that maps to concept a. Visit w has 003."""

    def fill(links, **sources):
        wipe(graph)
        records = ["p,v,1,icd9cm,001", "p,v,1,icd9cm,002", "p,v,1,drug,x", "p,w,2,icd9cm,003"]
        load(graph, Records(file("cohort.csv", table("patient,visit,time,system,code", zip(records)))))
        rows = [("drug", "x", "a"), *(("icd9cm", *link) for link in links)]
        load(graph, ConceptMap(file("map.csv", table("system,code,cui", rows))))
        for name, rows in sources.items():
            header = "subject,predicate,object" + ",evidence" * (len(rows[0]) == 4)
            load(graph, Triples(file(f"{name}.csv", table(header, rows))))

    return fill


def near(network, seeds, hops):
    return set().union(*(nx.ego_graph(network, seed, hops, undirected=True) for seed in seeds))


@given(triples, triples, links)
@settings(max_examples=12)
def test_subgraphs_agree_with_networkx(graph, fill, first, second, links):
    fill(links, first=first, second=second)
    network = nx.MultiDiGraph((subject, other, predicate, {}) for subject, predicate, other in first + second)
    seeds = {concept for code, concept in links if code != "003" and concept in network}
    for hops in (1, 2, 3):
        nodes = near(network, seeds, hops)
        edges = sorted((s, p, o) for s, o, p in network.subgraph(nodes).edges(keys=True))

        shown = subgraph.visit_subgraph(graph, "v", hops)
        assert (shown.nodes, shown.edges) == (sorted(nodes), edges)

        data = visit_data(graph, "v", hops)
        assert data.validate()
        assert data.concepts == sorted(nodes)
        assert {data.concepts[node] for node in data.is_seed.nonzero()} == seeds
        types = [(p, backward) for backward in (False, True) for p in data.predicates]
        named = [
            (data.concepts[s], data.concepts[t], *types[r])
            for s, t, r in zip(*data.edge_index, data.edge_type, strict=True)
        ]
        assert sorted((s, p, t) for s, t, p, backward in named if not backward) == edges
        assert sorted((t, p, s) for s, t, p, backward in named if backward) == edges

        inner, edges = near(network, seeds, hops - 1), [(s, p, o) for s, p, o in edges if s != o]
        messages = [(s, p, o, False) for s, p, o in edges if o in inner] + [
            (o, p, s, True) for s, p, o in edges if s in inner
        ]
        assert sorted(GraphStore(graph).edges(sorted(seeds), Reach(hops, None))) == sorted(messages)


def test_no_neighbourhood_is_asked_for_twice(graph, fill, monkeypatch):
    fill([("001", "a")], ring=[(one, "CAUSES", other) for one, other in zip("abcdefg", "bcdefga", strict=True)])
    asked, read = Counter(), graph.read

    def watch(path, **parameters):
        asked.update(parameters["ids"] if path == "extract/shortlists" else [])
        assert path != "extract/neighbourhoods"
        return read(path, **parameters)

    monkeypatch.setattr(graph, "read", watch)
    list(GraphStore(graph).edges(["a", "b"], Reach(3, None)))
    assert asked == dict.fromkeys("fgabcd", 1)


def test_the_reach_narrows_what_training_reads(graph, fill, file):
    fill(
        [("001", "a"), ("002", "b")],
        one=[("a", "CAUSES", "b", 1), ("c", "TREATS", "a", 9), ("a", "CAUSES", "d", 5)],
        two=[("a", "CAUSES", "e", 2)],
    )

    def neighbours(reach, *sources):
        return {
            source
            for source, _, target, _ in GraphStore(graph, None, sources).edges(["a", "b"], reach)
            if target == "a"
        }

    assert neighbours(Reach(1, 2)) == {"c", "d"}
    assert neighbours(Reach(1, None, ["TREATS"])) == {"c"}
    assert neighbours(Reach(1, None, mapped_only=True)) == {"b"}
    assert neighbours(Reach(1, None), "two") == {"e"}


def test_generic_concepts_are_shown_but_not_trained_on(graph, fill, file):
    fill([("001", "C0000001")])
    text = "pmid,predicate,subject_cui,object_cui,object_novelty\n1,PROCESS_OF,C0000001,C0000002,0\n"
    load(graph, SemMed(file("semmed.csv", text)))
    assert subgraph.visit_subgraph(graph, "v", 1).nodes == ["C0000001", "C0000002"]
    assert list(GraphStore(graph).edges(["C0000001"], Reach(1, None))) == []


def test_the_cohort_comes_out_as_it_went_in(graph, fill):
    fill([("001", "a"), ("001", "b"), ("002", "z")], one=[("a", "CAUSES", "b")])
    cohort = GraphStore(graph).cohort()
    assert (cohort.patients, cohort.visits) == (["p"], ["v", "w"])
    assert cohort.records.toarray().tolist() == [[1, 1, 0, 1], [0, 0, 1, 0]]
    assert cohort.codes["concepts"].tolist() == [["a", "b"], [], [], ["a"]]


def test_data_that_changes_while_it_is_read_is_noticed(graph, fill, file):
    fill([("001", "a")], one=[("a", "CAUSES", "b")])
    store = GraphStore(graph)
    load(graph, Triples(file("one.csv", "subject,predicate,object\na,CAUSES,c\n")))
    with pytest.raises(GraphError, match="'one' has been changed"):
        store.fingerprint(with_knowledge=True)


def test_a_subgraph_past_the_limit_is_refused(graph, fill, monkeypatch):
    fill([("001", "a")], one=[("a", "CAUSES", other) for other in "bcdef"])
    monkeypatch.setattr(neighbourhoods, "MOST_EDGES_READ", 5)
    with pytest.raises(GraphError, match="fewer --hops"):
        subgraph.visit_subgraph(graph, "v", 1)

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphdb.catalog import Catalog
from graphdb.connection import connect
from graphdb.errors import GraphError
from graphdb.home import Home
from graphdb.loading import load, unload
from graphdb.sources import ConceptMap, Records, SemMed, Triples
from tests.graphs import run, snapshot, wipe

RECORDS = "patient,visit,time,system,code\n"


@pytest.fixture
def sources(file):
    """Loads that overlap in every way: shared codes and concepts, rival names, the same triple and link twice."""
    semmed = "pmid,predicate,subject_cui,subject_name,subject_novelty,object_cui,object_name\n"
    triples = "subject,predicate,object,subject_name\nC0000002,CAUSES,C0000001,Diabetes mellitus\n"
    links = "system,code,cui\nicd9cm,428.0,C0000001\n"
    return [
        Records(file("north.csv", RECORDS + "p,a,2,icd9cm,428.0\np,b,1,icd9cm,250\np,b,1,drug,Lasix\n")),
        Records(file("south.csv", RECORDS + "p,a,1,icd9cm,4280\nq,c,1,icd9proc,42.80\n")),
        SemMed(file("papers.csv", semmed + "7,CAUSES,C0000002,Diabetes,0,C0000001,Heart failure\n")),
        Triples(file("curated.csv", triples + "C0000003,TREATS,C0000001,\n")),
        ConceptMap(file("icd.csv", links + "icd9cm,250,C0000002\nicd9cm,250,C0000009\n")),
        ConceptMap(file("drugs.csv", links + "drug,lasix,C0000003\n")),
    ]  # fmt: skip


def loaded(graph, sources):
    wipe(graph)
    for source in sources:
        load(graph, source)
    return snapshot(graph)


def test_the_graph_has_the_documented_shape(graph, sources):
    loaded(graph, sources)
    assert run(graph, """
        MATCH (:Patient {cohort: 'north', id: 'p'})-[:HAS_VISIT]->(first:Visit)-[:NEXT]->(second:Visit),
              (first)-[:HAS_DIAGNOSIS]->(cause:Code:Diagnosis)-[link:MAPS_TO]->(concept:Concept),
              (concept)-[edge:CAUSES {source: 'papers'}]->(:Concept)<-[:MAPS_TO]-(effect)<-[:HAS_DIAGNOSIS]-(second),
              (first)-[:HAS_MEDICATION]->(drug:Code:Medication)
        RETURN first.id, cause.name, link.how, concept:Generic AS generic, edge.pmids, effect.code, drug.name
    """) == [{
        "first.id": "b", "cause.name": "Diabetes mellitus", "link.how": "exact", "generic": True,
        "edge.pmids": ["7"], "effect.code": "428.0", "drug.name": "lasix",
    }]  # fmt: skip
    assert run(graph, "MATCH (node) WHERE node.name IS NULL RETURN node") == []


def test_loading_twice_changes_nothing(graph, sources):
    before = loaded(graph, sources)
    assert [load(graph, source).outcome for source in sources] == ["unchanged"] * len(sources)
    assert snapshot(graph) == before


def test_the_order_of_loads_does_not_matter_and_unloading_leaves_no_trace(graph, sources):
    whole = loaded(graph, sources)

    @given(st.permutations(sources), st.integers(0, len(sources) - 1))
    @settings(max_examples=10)
    def check(order, unwanted):
        assert loaded(graph, order) == whole
        unload(graph, sources[unwanted].default_name)
        assert snapshot(graph) == loaded(graph, sources[:unwanted] + sources[unwanted + 1 :])

    check()


def test_a_changed_file_replaces_its_load(graph, sources, file):
    loaded(graph, sources)
    file("north.csv", RECORDS + "r,d,1,icd10cm,I50.9\n")
    assert load(graph, sources[0]).outcome == "replaced"
    assert snapshot(graph) == loaded(graph, sources)


@pytest.mark.parametrize("content", ["", RECORDS, RECORDS + "p,a,1,icd9cm,nonsense\n"])
def test_a_bad_file_loses_nothing(graph, sources, file, content):
    before = loaded(graph, sources)
    with pytest.raises(GraphError, match=r"north\.csv"):
        load(graph, Records(file("north.csv", content)))
    assert snapshot(graph) == before


def test_a_name_cannot_pass_to_another_kind_of_load(graph, sources):
    load(graph, sources[0])
    with pytest.raises(GraphError, match="already names a cohort"):
        load(graph, sources[3], "north")


@pytest.mark.parametrize("moment", ["Writing Visit nodes", "Naming nodes", "Writing HAS_MEDICATION edges", "Linking"])
def test_a_load_that_is_cut_short_is_never_used_and_can_be_repeated(graph, sources, moment):
    whole = loaded(graph, sources)
    unload(graph, "north")

    def interrupt(activity, done, total):
        if activity.startswith(moment):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(graph, sources[0], progress=interrupt)
    with pytest.raises(GraphError, match="did not finish"):
        Catalog(graph).cohort("north")
    load(graph, sources[0])
    assert snapshot(graph) == whole


def test_loads_at_the_same_time_give_the_same_graph(graph, sources):
    whole = loaded(graph, sources)
    wipe(graph)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda source: load(graph, source), sources))
    assert snapshot(graph) == whole


def test_what_was_on_the_users_server_is_not_touched(graph, sources):
    run(graph, """
        CREATE (:Patient {cohort: 'north', id: 'p'})-[:HAS_VISIT]->(:Visit {cohort: 'north', id: 'a'})
               -[:HAS_DIAGNOSIS]->(:Code:Diagnosis {system: 'icd9cm', code: '428.0', kind: 'diagnosis'})
               -[:MAPS_TO]->(:Concept {id: 'C0000001'})-[:CAUSES {source: 'papers'}]->(:Concept {id: 'C0000002'}),
               (:Load {name: 'north'}), (:Run {name: 'north'})
    """)  # fmt: skip
    theirs = snapshot(graph)
    for source in sources:
        load(graph, source)
    assert set(theirs) <= set(snapshot(graph))
    for source in sources:
        unload(graph, source.default_name)
    assert snapshot(graph) == theirs


def test_unloading_will_not_take_the_users_own_edges_with_it(graph, sources):
    load(graph, sources[0])
    run(graph, "MATCH (patient:Patient) CREATE (:Trial {name: 't'})-[:ENROLLED]->(patient)")
    before = snapshot(graph)
    with pytest.raises(GraphError, match="did not create"):
        unload(graph, "north")
    assert snapshot(graph) == before


def test_users_text_stays_text(graph, file):
    text = "a`]->(x) DETACH DELETE x //'\\u0060"
    load(graph, Triples(file("f.csv", f"subject,predicate,object\n{text},{text},b\n")), text)
    [edge] = run(graph, "MATCH (a)-[edge]->(:Concept) RETURN a.id, type(edge), edge.source")
    assert set(edge.values()) == {text}


def test_rejected_rows_are_listed_in_a_file(graph, file):
    source = Records(file("f.csv", RECORDS + "p,a,1,icd9cm,042\np,a,1,icd9cm,=1+1\np,a,1,icd9cm,428\n"))
    summary = load(graph, source, rejects_folder=Home.locate().folder("rejected"))
    assert summary.rejected_rows.read_text().splitlines()[1].split(",")[1] == "3"


def test_a_graph_of_a_newer_format_is_refused(graph, sources):
    load(graph, sources[0])
    run(graph, "MATCH (format:_MedkgFormat) SET format.version = 99")
    with pytest.raises(GraphError, match="format 99"), connect(Home.locate()):
        pass


def test_new_facts_on_a_cohorts_drugs_leave_its_visits_and_digest_alone(graph, sources):
    class WithAlias(Records):
        def read(self, stage):
            super().read(stage)
            stage.db.execute("INSERT INTO aliases VALUES ('drug', 'lasix', 'gsn', '008205', 1)")

    def visits():
        return run(graph, "MATCH (visit:Visit) RETURN elementId(visit)"), Catalog(graph).cohort("north").digest

    without, before = loaded(graph, sources[:1]), visits()
    assert load(graph, WithAlias(sources[0].path)).outcome == "updated"
    assert (visits(), len(run(graph, "MATCH (alias:DrugAlias) RETURN alias"))) == (before, 1)
    assert load(graph, sources[0]).outcome == "updated"
    assert snapshot(graph) == without


@pytest.fixture
def web(file):
    """All edges among a dozen concepts."""
    rows = "".join(f"c{one},P,c{other},{one + other}\n" for one in range(12) for other in range(12))
    return Triples(file("web.csv", "subject,predicate,object,evidence\n" + rows))


def test_writing_on_two_threads_and_deleting_in_pieces_give_the_same_graph(graph, web, monkeypatch):
    whole = loaded(graph, [web])
    monkeypatch.setattr("graphdb.writers.knowledge.BATCH_ROWS", 10)
    monkeypatch.setattr("graphdb.writers.knowledge._EDGES_A_DELETION", 30)
    unload(graph, "web")
    assert snapshot(graph) == []
    assert loaded(graph, [web]) == whole


KILLED_LOAD = """
import os, pathlib, signal, sys
import graphdb.writers.knowledge as writer
from graphdb import connection, home, loading, sources

def die(activity, done, total):
    if activity.startswith(sys.argv[2]) and done:
        os.kill(os.getpid(), signal.SIGKILL)

writer.BATCH_ROWS = writer._EDGES_A_DELETION = 10
with connection.connect(home.Home.locate()) as graph:
    loading.load(graph, sources.Triples(pathlib.Path(sys.argv[1])), progress=die)
"""


@pytest.mark.parametrize("moment", ["Removing", "Writing edges"])
def test_a_killed_replacement_never_passes_for_complete_and_running_it_again_finishes_it(graph, web, moment):
    whole = loaded(graph, [web])
    load(graph, Triples(web.path, min_evidence=5))
    killed = subprocess.run([sys.executable, "-c", KILLED_LOAD, web.path, moment], check=False)
    assert killed.returncode == -signal.SIGKILL
    with pytest.raises(GraphError, match="did not finish"):
        Catalog(graph).complete("knowledge")
    load(graph, web)
    assert snapshot(graph) == whole


def test_digests_are_those_that_runs_of_the_first_release_hold(graph, sources):
    loaded(graph, sources[2:4])
    assert {name: load.digest for name, load in Catalog(graph).loads.items()} == {
        "curated": "e8cae84188652a3f350f2ee9d42250ce",
        "papers": "81d468cad501353340ccef54de12d675",
    }

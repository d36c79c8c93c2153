"""The offline importer, on the local server. It restarts that server, so these tests have one of their own."""

import pytest

from graphdb import loading
from graphdb.catalog import Catalog
from graphdb.connection import connect
from graphdb.errors import GraphError
from graphdb.home import Home
from graphdb.server.local import LocalServer
from graphdb.sources import SemMed
from graphdb.writers import importer
from tests.graphs import run, snapshot, wipe

NAME = 'odd, "name"; é'
PREDICATIONS = r"""PMID,PREDICATE,SUBJECT_CUI,SUBJECT_NAME,SUBJECT_NOVELTY,OBJECT_CUI,OBJECT_NAME,OBJECT_NOVELTY
1,TREATS,C0000001,"Ménière; \"x\" \\",1,C0000002,Patients,0
2,TREATS,C0000001,"Ménière; \"x\" \\",1,C0000002,Patients,0
3,NEG_TREATS,C0000003,,1,12|13,A|B,1
4,NEXT,C0000003,,1,C0000004,a_b,1
""".replace("a_b", "a\x1fb")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("importer"))
    yield home
    LocalServer(home).stop()


@pytest.fixture
def local(home, monkeypatch):
    monkeypatch.setattr(importer, "FEWEST_EDGES", 1)
    with connect(home) as graph:
        yield graph
        wipe(graph)


def steps_of_loading(graph, source, name=NAME):
    steps = set()
    loading.load(graph, source, name, progress=lambda step, *_: steps.add(step))
    return steps


def test_a_load_cut_short_after_the_import_is_finished_and_equals_an_online_one(local, file, monkeypatch):
    source = SemMed(file("f.csv", PREDICATIONS))
    with monkeypatch.context() as patch:
        patch.setattr(importer, "finish", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            loading.load(local, source, NAME)
    with pytest.raises(GraphError, match="did not finish"):
        Catalog(local).complete("knowledge")
    assert not {"Importing", "Writing edges"} & steps_of_loading(local, source)
    imported = snapshot(local)
    assert len(run(local, "SHOW LOOKUP INDEXES")) == 2
    loading.unload(local, NAME)
    assert snapshot(local) == []
    monkeypatch.setattr(importer, "FEWEST_EDGES", 100)
    assert "Writing edges" in steps_of_loading(local, source)
    assert snapshot(local) == imported


def test_a_users_nodes_and_indexes_are_never_replaced(local, file):
    source = SemMed(file("f.csv", PREDICATIONS))
    run(local, "CREATE (:Mine)")
    assert "Importing" not in steps_of_loading(local, source)
    assert run(local, "MATCH (mine:Mine) RETURN mine")
    wipe(local)
    run(local, "CREATE INDEX mine FOR (node:Mine) ON (node.id)")
    assert "Importing" not in steps_of_loading(local, source)
    run(local, "DROP INDEX mine")

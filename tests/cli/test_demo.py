import webbrowser
from functools import partial

from graphdb import demo
from graphdb.demo.medicine import CONDITIONS, PROGRESSIONS
from graphdb.sources.code_names import official_name
from tests.graphs import snapshot


def test_the_demo_uses_real_codes():
    assert [code for code in CONDITIONS if not official_name("icd10cm", code)] == []
    assert {code for cause, _, effect, _ in PROGRESSIONS for code in (cause, effect)} <= set(CONDITIONS)


def test_the_demo_runs_the_whole_loop_on_a_server_of_its_own(kg, graph, monkeypatch):
    opened = []
    monkeypatch.setattr(demo, "generate", partial(demo.generate, patients=150))
    monkeypatch.setattr(webbrowser, "open", opened.append)
    try:
        printed = kg("demo")
        assert "are generated" in printed
        assert "to it" in printed
        assert kg("--demo", "db", "password").strip() not in printed + opened[0]
        runs = kg.json("--demo", "status")["runs"]
        assert [(run["model"], run["written_back"]) for run in runs] == [("diffkg", "complete"), ("har", "complete")]
        for run in runs:
            report = kg.json("--demo", "evaluate", run["name"])
            assert report["test"]["precision@10"] > report["frequency_baseline"]["precision@10"]
        assert opened[0].startswith(kg.json("--demo", "db", "status")["browser"])
    finally:
        assert "Stopped" in kg("--demo", "db", "stop")
    assert snapshot(graph) == []
    assert kg.json("status")["runs"] == []

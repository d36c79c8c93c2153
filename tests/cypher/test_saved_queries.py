"""The saved queries' answers on the graph of `tests.results`."""

import re

import pytest

from graphdb.connection import connect
from graphdb.errors import GraphError
from graphdb.home import Home
from graphdb.queries import Question, saved_queries
from tests.conftest import ROOT
from tests.graphs import wipe
from tests.results import load_clinic, write_runs


@pytest.fixture(scope="module")
def ask(account, tmp_path_factory):
    """The graph is filled once, since nothing here changes it."""
    folder = tmp_path_factory.mktemp("clinic")

    def file(name, text):
        (folder / name).write_text(text)
        return folder / name

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_URI", account[0])
        patch.setenv("NEO4J_PASSWORD", account[1])
        with connect(Home(folder)) as graph:
            try:
                load_clinic(graph, file)
                write_runs(graph)
                yield lambda name, **parameters: list(Question.of(name, parameters).rows(graph))
            finally:
                wipe(graph)


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def edges(rows):
    """With each node by its id or code."""
    found = {}
    for path in (row["path"] for row in rows):
        ids = {node["properties"]["name"]: node["properties"] for node in path["nodes"]}
        for edge in path["relationships"]:
            start, end = (ids[edge[end]].get("id") or ids[edge[end]]["code"] for end in ("start", "end"))
            found[f"{start} {edge['type']} {end}"] = edge["properties"]
    return found


def codes(texts):
    return [text.split()[0] for text in texts]


def test_why_offers_only_edges_that_lead_to_the_prediction(ask):
    rows = ask("why", run="har", patient="ann", visit="ann-2")
    assert columns(rows, "code", "had_before", "link") == [
        ("N18.9", False, "to it"),
        ("E11.9", True, "none"),
        ("R51.9", False, "none"),
    ]
    assert [re.findall(r"-(\w+)->.*\((.+)\)$", text)[0] for text in rows[0]["attended"]] == [
        ("CAUSES", "0.3"),
        ("COMPLICATES", "0.2"),
    ]
    assert rows[0]["attended"][1].startswith("Kidney disease -")
    assert rows[1]["attended"] == []


def test_evidence_leads_from_a_prediction_to_the_literature(ask):
    found = edges(ask("evidence", run="har", patient="ann", visit="ann-2", code="n18.9"))
    assert set(found) == {
        "ann HAS_VISIT ann-2", "ann-2 PREDICTED N18.9", "N18.9 MAPS_TO C0000003",
        "ann HAS_VISIT ann-1", "ann-1 HAS_DIAGNOSIS I10", "I10 ATTENDS C0000003",
        "I10 MAPS_TO C0000001", "C0000001 CAUSES C0000003",
        "ann-2 HAS_DIAGNOSIS E11.9", "E11.9 ATTENDS C0000003", "E11.9 MAPS_TO C0000002",
        "C0000003 COMPLICATES C0000002",
    }  # fmt: skip
    assert sorted(map(int, found["C0000001 CAUSES C0000003"]["pmids"])) == [11, 12]
    assert found["I10 ATTENDS C0000003"]["visit"] == "ann-1"  # not ann-3, which comes after the prediction


def test_evidence_of_a_repeat_is_its_history_and_a_guess_has_none(ask):
    assert set(edges(ask("evidence", run="har", patient="ann", top=1))) == {
        "ann HAS_VISIT ann-3", "ann-3 PREDICTED I10", "ann-3 HAS_DIAGNOSIS I10",
        "ann HAS_VISIT ann-1", "ann-1 HAS_DIAGNOSIS I10",
    }  # fmt: skip
    alone = ask("evidence", run="har", patient="ann", visit="ann-2", code="R51.9")
    assert set(edges(alone)) == {"ann HAS_VISIT ann-2", "ann-2 PREDICTED R51.9"}


def test_timeline_graph(ask):
    found = edges(ask("timeline_graph", run="har", patient="ann", top=1))
    assert [edge for edge in found if "NEXT" in edge or "PREDICTED" in edge] == [
        "ann-1 NEXT ann-2",
        "ann-2 NEXT ann-3",
        "ann-3 PREDICTED I10",
    ]
    assert sum("HAS_DIAGNOSIS" in edge for edge in found) == 6


def test_hits(ask):
    rows = ask("hits", run="har", patient="ann", top=2)
    assert [(row["after_visit"], *(codes(row[key]) for key in ("hits", "false_alarms", "missed"))) for row in rows] == [
        ("ann-1", ["E11.9"], ["N18.9"], ["Z99.2"]),
        ("ann-2", ["N18.9"], ["E11.9"], ["I10"]),
    ]


def test_at_risk(ask):
    rows = ask("at_risk", run="har", code="n18.9")
    assert columns(rows, "patient", "rank", "had_before") == [("bob", 1, True), ("ann", 2, True), ("cat", 3, False)]
    assert columns(ask("at_risk", run="har", code="N18.9", new="yes"), "patient") == [("cat",)]
    with pytest.raises(GraphError, match="yes or no"):
        ask("at_risk", run="har", code="N18.9", new="true")


def test_attention_by_stage(ask):
    assert columns(
        ask("attention_by_stage", run="har"), "predicate", "inverse", "first", "second", "third", "later"
    ) == [
        ("CAUSES", False, pytest.approx(0.899), 0, 1, None),
        ("COMPLICATES", True, pytest.approx(0.1), 1, 0, None),
        ("PRECEDES", False, pytest.approx(0.001), 0, 0, None),
    ]


def test_denoised_graph(ask):
    found = edges(ask("denoised_graph", run="diffkg", code="Losartan", limit=1))
    assert {edge: properties["status"] for edge, properties in found.items()} == {
        "losartan DENOISED N18.9": "kept",
        "losartan DENOISED E11.9": "added",
        "losartan DENOISED I10": "dropped",
    }


def test_a_medication_runs_recommendations(ask):
    assert columns(ask("recommendations", run="diffkg", patient="ann"), "visit", "code", "chosen", "hit") == [
        ("ann-1", "lisinopril", True, True),
        ("ann-1", "losartan", False, False),
        ("ann-3", "losartan", True, True),
        ("ann-3", "lisinopril", True, False),
    ]


def test_prescription_leaves_out_dropped_edges_and_other_visits_codes(ask):
    found = set(edges(ask("prescription", run="diffkg", patient="ann")))
    assert len([edge for edge in found if " DDI " in edge]) == 1
    assert {edge for edge in found if " DDI " not in edge} == {
        "ann-3 HAS_DIAGNOSIS N18.9", "ann-3 HAS_DIAGNOSIS I10", "ann-3 RECOMMENDED losartan",
        "ann-3 RECOMMENDED lisinopril", "losartan DENOISED N18.9",
    }  # fmt: skip


def test_interactions(ask):
    assert columns(ask("interactions", run="diffkg"), "drug", "interacts_with", "visits", "example_patient") == [
        ("lisinopril", "losartan (major)", 1, "ann"),
        ("losartan", "a; b (minor)", 1, "ann"),
        ("losartan", "lisinopril (major)", 1, "ann"),
    ]


def test_disagreements(ask):
    rows = ask("disagreements", run="har", other="lstm", top=2)
    assert [(row["visit"], len(row["only_run"]), len(row["only_other"])) for row in rows] == [
        ("ann-2", 2, 2),
        ("cat-1", 1, 1),
    ]
    assert (rows[1]["only_run"], rows[1]["only_other"]) == (
        ["Headache, unspecified"],
        ["Type 2 diabetes mellitus without complications"],
    )
    with pytest.raises(GraphError, match="differ in cohort or task"):
        ask("disagreements", run="har", other="diffkg")


def test_unmapped_and_runs(ask):
    assert columns(ask("unmapped"), "code", "records") == [("lisinopril", 2), ("Z99.2", 2), ("R51.9", 1)]
    assert ask("unmapped", cohort="another") == []
    assert columns(ask("runs"), "run", "task") == [
        ("diffkg", "medication"),
        ("har", "diagnosis"),
        ("lstm", "diagnosis"),
    ]


def test_the_docs_list_each_query_with_its_purpose():
    page = (ROOT / "docs" / "exploring.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| \[`(\w+)`\]\(\.\./cypher/explore/\1\.cypher\) \|.*\| (.+) \|$", page, re.MULTILINE)
    assert dict(rows) == {name: saved.purpose.removesuffix(".") for name, saved in saved_queries().items()}

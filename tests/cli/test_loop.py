"""Load, train, write back and ask, as a user would."""

from itertools import pairwise

import pytest

from ml import findings
from tests.graphs import run, snapshot

pytestmark = pytest.mark.usefixtures("loaded")


def test_status_and_subgraph(kg):
    status = kg.json("status")
    assert [load["kind"] for load in status["loads"]] == ["cohort", "map", "knowledge", "interactions", "map"]
    assert all(row["records_mapped"] == row["records"] for row in status["coverage"])
    assert "80 patients" in kg("status")
    subgraph = kg.json("subgraph", "P0001-1", "--hops", 2)
    assert {end for subject, _, other in subgraph["edges"] for end in (subject, other)} == set(subgraph["nodes"])
    assert f"{len(subgraph['edges'])} edges" in kg("subgraph", "P0001-1", "--hops", 2)
    assert "Unloaded" in kg("unload", "generated_map")
    assert kg.json("subgraph", "P0001-1")["nodes"] == []


def test_hars_predictions_in_the_graph_give_the_metrics_that_it_reports(kg):
    trained = kg.json("train", "har", "--run", "first", "--epochs", 3)
    assert kg.json("evaluate", "first") == trained
    assert f"{trained['test']['ndcg@30']:.4f}" in kg("evaluate", "first")
    assert "when edges are removed" in kg("evaluate", "first")
    kg("writeback", "first")
    [row] = kg.query("""
        MATCH (visit)-[predicted:PREDICTED {run: 'first', split: 'test'}]->(code:Diagnosis), (visit)-[:NEXT]->(next)
        WITH next, sum(toInteger(EXISTS { (next)-[:HAS_DIAGNOSIS]->(code) })) AS hits
        RETURN avg(toFloat(hits) / COUNT { (next)-[:HAS_DIAGNOSIS]->() }) AS recall
    """)
    assert row["recall"] == pytest.approx(trained["test"]["recall@20"])
    assert kg.json("status")["runs"][0]["written_back"] == "complete"


def test_every_attended_edge_is_a_real_one_from_a_code_of_its_visit(kg, graph):
    kg("train", "har", "--run", "r", "--epochs", 1, "--hops", 2)
    written = kg.json("writeback", "r", "--attended", 3)["written"]
    [row] = run(graph, """
        MATCH (code)-[attends:ATTENDS {run: 'r', layer: 2}]->(concept)
        MATCH (:Visit {id: attends.visit})-[:HAS_DIAGNOSIS]->(code)-[:MAPS_TO]->(via {id: attends.via})-[edge]-(concept)
        WHERE type(edge) = attends.predicate AND attends.inverse = (startNode(edge) = concept)
          AND abs(attends.weight - attends.relation_weight * attends.node_weight) < 1e-6
        WITH attends.visit AS visit, count(*) AS edges
        RETURN sum(edges) AS edges, max(edges) AS most
    """)  # fmt: skip
    assert row["edges"] == written["ATTENDS"] > 0
    assert 3 < row["most"] <= 6


def test_the_saved_queries_on_a_har_run(kg):
    kg("train", "har", "--run", "r", "--epochs", 3)
    kg("writeback", "r")
    assert len(kg.query("patients", run="r", limit=1000)) == 80
    example = kg.query("new_diagnoses", run="r")[0]
    patient, visit = example["patient"], example["after_visit"]
    timeline = kg.query("timeline", patient=patient)
    had = {text.split()[0] for row in timeline if row["visit"] <= visit for text in row["diagnoses"]}

    why = kg.query("why", run="r", patient=patient, visit=visit, top=20)
    assert [row["rank"] for row in why] == list(range(1, 21))
    assert [row["had_before"] for row in why] == [row["code"] in had for row in why]
    explained = why[example["rank"] - 1]
    assert (explained["link"], explained["had_before"], explained["diagnosis"]) == (
        "to it",
        False,
        example["diagnosis"],
    )
    assert any(source in edge for source in example["attended_from"] for edge in explained["attended"])

    predictions = kg.query("predictions", run="r", patient=patient, top=5)
    following = {a["visit"]: {text.split()[0] for text in b["diagnoses"]} for a, b in pairwise(timeline)}
    assert [row["happened"] for row in predictions[:-5]] == [
        row["code"] in following[row["after_visit"]] for row in predictions[:-5]
    ]
    assert [(row["code"], row["happened"]) for row in predictions[-5:]] == [
        (row["code"], None) for row in kg.query("why", run="r", patient=patient)
    ]

    drawn = {
        edge["type"] for row in kg.query("why_graph", run="r", visit=visit) for edge in row["path"]["relationships"]
    }
    assert drawn == {"HAS_VISIT", "HAS_DIAGNOSIS", "PREDICTED", "MAPS_TO", "ATTENDS"}
    [top] = kg.query("most_attended", run="r", limit=1)
    [most] = kg.query("MATCH (a)-[e:ATTENDS]->(b) WITH a, b, sum(e.weight) AS weight RETURN max(weight) AS weight")
    assert top["total_weight"] == pytest.approx(most["weight"])


def test_diffkgs_recommendations_and_denoised_edges(kg, graph):
    trained = kg.json("train", "diffkg", "--task", "topn", "--run", "r", "--epochs", 3)
    kg("writeback", "r")
    hits = kg.query("""
        MATCH (patient:Patient)-[:RECOMMENDED {run: 'r', split: 'test'}]->(code)
        WHERE EXISTS { (patient)-[:HAS_VISIT]->()-->(code) }
        RETURN patient.id AS patient, count(*) AS hits
    """)
    hidden = kg.query("""
        MATCH (patient:Patient)-[:HAS_VISIT]->()-->(code:Code)
        WITH patient, count(DISTINCT code) AS codes RETURN sum(round(codes / 5.0)) AS codes
    """)
    assert sum(row["hits"] for row in hits) / hidden[0]["codes"] == pytest.approx(trained["test"]["accuracy@20"])
    assert (
        sum(row["hit"] for row in kg.query("recommendations", run="r", patient=hits[0]["patient"])) == hits[0]["hits"]
    )

    assert run(graph, """
        MATCH (one)-[denoised:DENOISED {run: 'r'}]->(other)
        WHERE NOT denoised.predicate IN ['CO_OCCURS_IN_COHORT', 'DDI']
        RETURN DISTINCT denoised.status AS status, denoised.predicate = 'SUGGESTED_BY_MODEL' AS suggested, EXISTS {
            MATCH (one)-[:MAPS_TO]->{0,1}(:Concept)-[edge]->(:Concept)<-[:MAPS_TO]-{0,1}(other)
            WHERE type(edge) = denoised.predicate
        } AS real ORDER BY status
    """) == [
        {"status": "added", "suggested": True, "real": False},
        {"status": "dropped", "suggested": False, "real": True},
        {"status": "kept", "suggested": False, "real": True},
    ]  # fmt: skip
    around = kg.query("denoised", run="r", code="Lisinopril")
    assert ("lisinopril", "TREATS") in [(row["subject"], row["predicate"]) for row in around]
    assert [row["in_source"] for row in around] == [
        row["predicate"] not in ("SUGGESTED_BY_MODEL", "CO_OCCURS_IN_COHORT", "DDI") for row in around
    ]


@pytest.mark.parametrize("model", ["har", "lstm", "diffkg --task topn", "frequency --task topn"])
def test_a_run_without_knowledge_writes_back_its_rankings_alone(kg, model):
    kg("unload", "generated_graph")
    kg("train", *model.split(), "--run", "r", "--epochs", 1, *["--set", "code_edges=0"] * ("diffkg" in model))
    written = kg.json("writeback", "r")["written"]
    assert [kind for kind, count in written.items() if count] == ["RECOMMENDED" if "topn" in model else "PREDICTED"]
    assert len(kg.query("patients", run="r", limit=1000)) == 80


def test_writing_back_is_repeatable_and_removable_run_by_run(kg, graph):
    kg("train", "har", "--run", "a", "--epochs", 1)
    kg("train", "diffkg", "--task", "topn", "--run", "b", "--epochs", 1)
    empty = snapshot(graph)
    kg("writeback", "a")
    with_a = snapshot(graph)
    kg("writeback", "b")
    with_both = snapshot(graph)
    assert set(empty) < set(with_a) < set(with_both)
    kg("writeback", "a")
    kg("writeback", "b")
    assert snapshot(graph) == with_both
    kg("writeback", "b", "--remove")
    assert snapshot(graph) == with_a
    kg("writeback", "a", "--remove")
    assert snapshot(graph) == empty
    assert "holds no results" in kg("writeback", "a", "--remove")


def test_a_large_cohort_is_cut_to_its_test_split_and_the_user_is_told(kg, monkeypatch):
    monkeypatch.setattr(findings, "LARGE_COHORT", 50)
    kg("train", "frequency", "--run", "r")
    assert "Left out the 64 patients outside the test split" in kg("writeback", "r", "--top", 3)
    asked = "MATCH ()-[p:PREDICTED]->() RETURN count(DISTINCT p.split) AS splits, max(p.rank) AS top"
    assert kg.query(asked) == [{"splits": 1, "top": 3}]
    kg("writeback", "r", "--all")
    assert kg.query(asked) == [{"splits": 3, "top": 20}]


def test_results_never_outlive_or_land_on_other_data(kg, graph, file, tmp_path):
    kg("train", "har", "--run", "r", "--epochs", 1)
    kg("writeback", "r")
    written = snapshot(graph)
    other = file("other.csv", "subject,predicate,object\na,ISA,b\n")
    assert "results of run r rested on" in kg("load", "triples", other, "--source", "generated_graph")
    assert kg.query("MATCH ()-[edge]->() WHERE edge.run IS NOT NULL RETURN edge") == []
    assert "'generated_graph' has been changed" in kg.error("writeback", "r")
    kg("load", "triples", tmp_path / "generated_graph.csv")
    kg("writeback", "r")
    assert snapshot(graph) == written

"""`kg explain`, `kg recommend`, `kg importance`, `kg analyze` and `kg report`."""

import html
import re

import networkx
import pandas as pd
import pytest

from graphdb.home import Home
from ml.runs import Runs

pytestmark = pytest.mark.usefixtures("loaded")


def test_an_explanation_has_the_runs_own_scores_and_only_real_edges(kg, tmp_path):
    kg("train", "har", "--run", "r", "--epochs", 3)
    kg("writeback", "r")
    example = kg.query("new_diagnoses", run="r")[0]
    patient, visit = example["patient"], example["after_visit"]
    asked = "explain", "r", patient, "--visit", visit, "--top", 20
    found = kg.json(*asked)["predictions"]
    written = kg.query("why", run="r", patient=patient, visit=visit, top=20)
    assert [(one["code"], one["had_in_visits"] > 0) for one in found] == [(r["code"], r["had_before"]) for r in written]
    assert [one["score"] for one in found] == pytest.approx([row["score"] for row in written], abs=1e-3)
    triples = set(pd.read_csv(tmp_path / "generated_graph.csv").iloc[:, :3].itertuples(index=False, name=None))
    assert set() < {tuple(path["triple"]) for one in found for path in one["paths"]} <= triples
    concepts = pd.read_csv(tmp_path / "generated_map.csv", index_col="code")["cui"]
    assert all(path["triple"][2 * path["inverse"]] == concepts[path["code"]] for one in found for path in one["paths"])
    printed = kg(*asked, "--out", tmp_path / "why.svg")
    assert printed.count("No edge") == sum(not one["paths"] for one in found) > 0
    assert "relation attention" in printed
    assert b"<svg" in (tmp_path / "why.svg").read_bytes()
    assert "has no patient" in kg.error("explain", "r", "nobody")
    assert "predicts diagnoses" in kg.error("recommend", "r", "I10")


def test_recommending_from_names_codes_and_misspellings(kg, file, tmp_path):
    kg("train", "diffkg", "--run", "r", "--epochs", 10)
    [found] = kg.json("recommend", "r", "Hypertenson, e119, hyperlipidemia, cholera", "--top", 5)
    taken = [(one["code"], one["how"].split(":")[0]) for one in found["conditions"]]
    assert taken == [("I10", "spelling"), ("E11.9", "code"), ("E78.5", "name"), (None, "passed over")]
    rows = "".join(f"p,v,1,icd10cm,{code}\n" for code in ("I10", "E11.9", "E78.5"))
    kg("predict", "r", "--records", file("one.csv", "patient,visit,time,system,code\n" + rows), "--out", tmp_path / "o")
    assert [drug["code"] for drug in found["drugs"]][:5] == pd.read_csv(tmp_path / "o")["code"][:5].tolist()
    assert "It may mean: icd10cm:N1" in kg.error("recommend", "r", "kidney")
    assert kg.json("recommend", "r", "hypotension; I10")[0]["conditions"][0]["code"] is None
    assert "Side by side" in kg("recommend", "r", "r", "I10")
    assert "Recommended for visit" in kg("explain", "r", "P0001")


def test_everyday_wording(kg):
    kg("train", "logistic", "--task", "medication", "--run", "r", "--epochs", 1)
    [found] = kg.json("recommend", "r", "high blood pressure, a weak heart, low blood pressure", "--lay")
    assert [one["code"] for one in found["conditions"]] == ["I10", "I50.9", None]
    assert "It may mean: icd10cm:I21.4 Non-ST" in kg.error("recommend", "r", "heart attack", "--lay")
    assert "not clear" in kg.error("recommend", "r", "tax return", "--lay")


def test_a_report_is_whole_in_itself_and_names_no_patient_unless_asked(kg, tmp_path):
    name, page = "<script>alert(1)</script>", tmp_path / "report.html"
    kg("load", "records", tmp_path / "generated.csv", "--cohort", name)
    for model in ("har", "diffkg"):
        kg("train", model, "--run", model, "--epochs", 2, "--cohort", name)
    kg("report", "har", "diffkg", "--out", page)
    text = re.sub(r'src="data:[^"]*"', "", page.read_text(encoding="utf-8"))
    assert html.escape(name) in text
    assert not re.search(r"<script|src=|href=|P0\d\d\d", text)
    assert f"{kg.json('evaluate', 'har')['test']['precision@10']:.4f}" in text
    assert text.count("<img") == 8
    assert "What denoising changed" in text
    kg("report", "har", "--out", page, "--patient", "P0001")
    assert "Patient P0001" in page.read_text(encoding="utf-8")


def test_centrality_communities_and_similar_patients(kg, tmp_path):
    found = kg.json("analyze")
    triples = pd.read_csv(tmp_path / "generated_graph.csv")
    ranks = pd.Series(networkx.pagerank(networkx.from_pandas_edgelist(triples, "subject", "object")))
    written = pd.DataFrame(kg.query("MATCH (c:Concept) RETURN c.id AS id, c.centrality AS rank, c.community AS part"))
    assert written["rank"].corr(written["id"].map(ranks)) > 0.99
    assert written["part"].nunique() == found["community_count"] > 1

    records = pd.read_csv(tmp_path / "generated.csv").query("system == 'icd10cm'")
    codes = records.groupby("patient")["code"].agg(set)
    own = codes.pop("P0001")
    expected = codes.map(lambda other: len(own & other) / len(own | other)).nlargest(3)
    similar = kg.json("analyze", "--similar-to", "P0001", "--top", 3)["similar"]
    assert [row["similarity"] for row in similar] == pytest.approx(expected.tolist(), abs=1e-3)
    assert kg.query("CALL gds.graph.list() YIELD graphName RETURN graphName") == []


def test_fastrp_starts_owe_nothing_to_test_patients(kg, tmp_path):
    train, runs = ("train", "har", "--epochs", 1, "--set", "start=fastrp"), Runs(Home.locate().folder("runs"))
    kg(*train, "--run", "first")
    kg("train", "har", "--epochs", 1, "--run", "random")
    kg("scores", "first", "--out", tmp_path / "scores.parquet")
    records = pd.read_csv(tmp_path / "generated.csv")
    is_test = records["patient"].isin(pd.read_parquet(tmp_path / "scores.parquet")["patient"])
    records.loc[is_test & (records["system"] == "icd10cm"), "code"] = "I10"
    records.to_csv(tmp_path / "generated.csv", index=False)
    kg("load", "records", tmp_path / "generated.csv")
    kg(*train, "--run", "second")
    first, second, random = (
        (runs.open(n).folder / "weights.safetensors").read_bytes() for n in ("first", "second", "random")
    )
    assert first == second != random

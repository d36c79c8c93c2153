"""Score new patients, and recommend drugs from files to the graph."""

import pandas as pd
import pytest

from tests.graphs import snapshot


def predicted(kg, records, *options):
    out = records.with_name("scores.csv")
    summary = kg.json("predict", "r", "--records", records, "--out", out, *options)
    return summary, pd.read_csv(out, dtype={"code": str})


@pytest.mark.usefixtures("loaded")
@pytest.mark.parametrize(("model", "edge"), [("har", "PREDICTED"), ("diffkg", "RECOMMENDED")])
def test_a_file_scores_as_the_same_patients_do_in_the_graph(kg, graph, tmp_path, model, edge):
    kg("train", model, "--run", "r", "--epochs", 2)
    kg("writeback", "r", "--top", 3)
    before = snapshot(graph)
    summary, table = predicted(kg, tmp_path / "generated.csv", "--top", 3)
    assert snapshot(graph) == before
    assert list(table)[:7] == ["patient", "rank", "system", "code", "name", "score", "chosen"]
    written = pd.DataFrame(kg.query(f"""
        MATCH (patient:Patient)-[:HAS_VISIT]->(visit)-[edge:{edge}]->(code) WHERE NOT EXISTS {{ (visit)-[:NEXT]->() }}
        RETURN patient.id AS patient, edge.rank AS rank, code.code AS code, edge.score AS score,
               toInteger(coalesce(edge.chosen, false)) AS chosen ORDER BY patient, rank
    """))  # fmt: skip
    assert summary["patients"] == 80
    pd.testing.assert_frame_equal(table[list(written)], written, atol=1e-4)
    assert table["chosen"].any() == (model == "diffkg")


@pytest.mark.usefixtures("loaded")
@pytest.mark.parametrize("model", ["har", "diffkg", "diffkg --task topn", "diffkg --drug-level atc3"])
def test_unseen_codes_are_counted_and_never_fatal(kg, file, model):
    kg("train", *model.split(), "--run", "r", "--epochs", 1)
    rows = "=new,1,2020-01-01,icd10cm,I10\n=new,1,2020-01-01,icd10cm,A00.0\nblank,2,2020-01-01,drug,unheard of\n"
    summary, table = predicted(kg, file("new.csv", "patient,visit,time,system,code\n" + rows), "--top", 2)
    assert (summary["unseen_codes"], summary["patients_with_no_known_code"]) == (2, 1)
    assert set(table["patient"]) == {"'=new", "blank"}
    assert table["score"].between(0, 1).all()


@pytest.mark.usefixtures("graph")
def test_medication_from_mimics_own_files(kg, shared_data):
    kg("load", "mimic", shared_data / "mimic3_demo")
    kg("load", "drug-map", shared_data / "knowledge/drug_map.csv.gz")
    report = kg.json("train", "diffkg", "--run", "r", "--epochs", 2, "--drug-level", "atc3")
    assert report["task"] == "medication"
    assert kg.json("writeback", "r")["written"]["RECOMMENDED"] >= 20 * 129
    assert kg.query("MATCH ()-[:RECOMMENDED {chosen: true}]->(drug {code: 'B01A'}) RETURN drug LIMIT 1")

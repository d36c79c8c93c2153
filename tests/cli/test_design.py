"""One's own cohort, split, horizon and labels."""

import pandas as pd
import pytest

# patient: visits as day of January 2020, age and codes
CLINIC = {
    "ann": [(1, 60, "I10"), (2, 60, "I50.9"), (3, 61, "N18.9")],
    "bob": [(1, 17, "I50.22 E11.9"), (5, 18, "I10")],
    "cat": [(1, 40, "N18.9"), (9, 40, "I50.9")],
    "dan": [(1, 50, "I10")],
}
WITH_KIDNEYS = "MATCH (p:Patient)-->(v:Visit)-->(:Diagnosis {code: 'N18.9'}) RETURN p.id AS patient, v.id AS visit"


@pytest.fixture
def clinic(kg, graph, file):
    rows = [
        f"{patient},{patient}-{number},2020-01-{day:02},{age},{code}"
        for patient, visits in CLINIC.items()
        for number, (day, age, codes) in enumerate(visits, 1)
        for code in codes.split()
    ]
    records = file("clinic.csv", "\n".join(["MRN,visit,time,age,code", *rows]))
    kg("load", "records", records, "--column", "patient=MRN", "--system", "icd10cm")


@pytest.mark.usefixtures("clinic")
def test_a_patient_enters_once_every_criterion_is_met(kg, graph, file):
    for options, entries in [
        (["--code", "I50"], "ann-2 bob-1 cat-2"),
        (["--code", "I50", "--min-age", 18], "ann-2 bob-2 cat-2"),
        (["--code", "I50", "--without-code", "N18"], "ann-2 bob-1"),  # ann's comes later, and must not bar her
        (["--cypher", WITH_KIDNEYS], "ann-3 cat-1"),
        (["--patients", file("list.csv", "Patient;Visit\ndan;\nann;ann-2\nnobody;\n")], "ann-2 dan-1"),
    ]:
        found = kg.json("cohort", "chosen", "--from", "clinic", *options)
        assert graph.read("extract/selection", name="chosen")[0]["visits"] == entries.split()
        assert found["attrition"][-1]["patients"] == len(entries.split())
    assert "such as nobody" in found["notes"][0]


@pytest.mark.usefixtures("clinic")
def test_mistakes_in_choosing(kg):
    assert "No patient is left" in kg.error("cohort", "c", "--code", "Z99")
    assert "must return patient and visit" in kg.error("cohort", "c", "--cypher", "MATCH (p:Patient) RETURN p.id")
    assert "read-only" in kg.error("cohort", "c", "--cypher", "MATCH (p:Patient) DETACH DELETE p")
    assert kg.json("cohort", "clinic")["characteristics"]["patients"] == "4"


@pytest.fixture
def records(loaded, tmp_path):
    return pd.read_csv(tmp_path / "generated.csv", parse_dates=["time"]).query("system == 'icd10cm'")


def scores_of(kg, tmp_path, *options):
    run = kg.json("train", "history", *options)["run"]
    kg("scores", run, "--out", tmp_path / "scores.parquet")
    return pd.read_parquet(tmp_path / "scores.parquet")


def test_no_visit_before_the_index_visit_is_a_case(kg, records, tmp_path):
    kg("cohort", "chosen", "--code", "I10")
    entries = records[records["code"] == "I10"].groupby("patient")["visit"].min()
    scores = scores_of(kg, tmp_path, "--cohort", "chosen")
    assert (scores["visit"] >= scores["patient"].map(entries)).all()
    assert (entries.str[-1] != "1").any()


def test_a_split_file_and_a_horizon(kg, records, tmp_path, file):
    folds = {patient: ["Train", "val", "train", "TEST"][n % 4] for n, patient in enumerate(records["patient"].unique())}
    split = file("split.csv", "patient\tfold\n" + "".join(f"{key}\t{fold}\n" for key, fold in folds.items()))
    scores = scores_of(kg, tmp_path, "--split", split, "--horizon", 500)
    pairs = records.drop(columns="code").merge(records, on="patient", suffixes=("", "_later"))
    pairs = pairs[(pairs["time_later"] - pairs["time"]).dt.days.between(1, 500)]
    expected = pairs[pairs["patient"].map(folds) == "TEST"]
    true = scores[scores["label"] == 1]
    assert set(true["visit"] + true["code"]) == set(expected["visit"] + expected["code"])
    twice = file("twice.csv", "patient,fold\nP0001,train\nP0001,test\n")
    assert "line 3: patient P0001 is in two folds" in kg.error("train", "history", "--split", twice)


def test_a_split_by_time_tests_on_those_who_enter_last(kg, records, tmp_path):
    entries, tested = records.groupby("patient")["time"].min(), scores_of(kg, tmp_path, "--split", "time")["patient"]
    assert set(tested) == set(entries.nlargest(16, keep="all").index)


@pytest.mark.usefixtures("loaded")
def test_another_cohort_is_all_test_data_but_for_patients_that_the_run_has_learned_from(kg, tmp_path):
    own = kg.json("train", "lstm", "--epochs", 1, "--run", "r", "--demographics")
    kg("cohort", "part", "--min-age", 0)
    assert kg.json("evaluate", "r", "--cohort", "part")["test"]["recall@20"] == pytest.approx(own["test"]["recall@20"])
    kg("load", "records", tmp_path / "generated.csv", "--cohort", "other")
    other = kg.json("evaluate", "r", "--cohort", "other")
    assert other["patients"] == {"test": 80}
    assert sum(other["test_by_subgroup"][f"sex {sex}"]["patients"] for sex in "FM") == 80


@pytest.mark.usefixtures("loaded")
def test_scores_that_go_out_and_come_in_again_measure_the_same(kg, tmp_path):
    own, out = kg.json("train", "lstm", "--epochs", 1, "--run", "r"), tmp_path / "outside.parquet"
    kg("scores", "r", "--out", out)
    compare = "compare", "--scores", out, "--seeds", 1, "--jobs", 1, "--epochs", 1
    [row] = [row for row in kg.json(*compare)["rows"] if "outside" in row["label"]]
    assert row["test"]["precision@10"]["value"] == pytest.approx(own["test"]["precision@10"])
    scores = pd.read_parquet(out)
    for changed, message in [
        (scores[scores["visit"] != scores["visit"][0]], "has no score for 1 test visits"),
        (scores.assign(label=1 - scores["label"]), "not those of this study"),
    ]:
        changed.to_parquet(out)
        assert message in kg.error(*compare)

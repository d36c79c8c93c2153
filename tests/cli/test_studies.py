import shlex

import pytest

pytestmark = pytest.mark.usefixtures("loaded")
QUICK = ("--epochs", 1, "--jobs", 1)


def test_compare_agrees_with_train_and_prints_every_format(kg):
    study = ("compare", "har", "--seeds", 2, *QUICK)
    rows = {row["label"]: row["test"]["precision@10"] for row in kg.json(*study)["rows"]}
    assert list(rows) == ["har", "har, no graph", "har, shuffled graph", "frequency", "history", "logistic"]
    trained = kg.json("train", "har", "--seed", 1, "--epochs", 1)
    assert rows["har"]["by_seed"][1] == pytest.approx(trained["test"]["precision@10"])
    for form, mark in {"text": "the knowledge graph", "markdown": "| har, no graph |", "latex": r"\begin{tab"}.items():
        printed = kg(*study, "--format", form)
        assert mark in printed
        assert f"{rows['har']['value']:.4f}" in printed


def test_the_command_that_tune_prints_gives_its_best_score(kg):
    tuned = kg.json("tune", "cdae", "--trials", 3, *QUICK)
    assert [len(one["trials"]) for one in tuned["models"].values()] == [3, 1, 3]
    for best in tuned["models"].values():
        assert kg.json(*shlex.split(best["command"])[1:])["validation"]["recall@20"] == pytest.approx(best["best"])


@pytest.mark.parametrize(("paper", "rows"), [("har --table 5", "MedPath"), ("diffkg", "KGIN")])
def test_reproduce_says_that_another_cohort_is_not_comparable(kg, paper, rows):
    printed = kg("reproduce", *paper.split(), *QUICK)
    assert "not comparable" in printed
    assert rows in printed


def test_mistakes(kg):
    assert "share no task" in kg.error("compare", "har", "ease")
    assert "--metric cannot be" in kg.error("compare", "lstm", "--metric", "auc")
    assert "does not apply" in kg.error("compare", "lstm:heads=2")

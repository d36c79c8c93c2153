from dataclasses import replace

import pytest

from ml.design import Design
from ml.errors import RunError
from ml.studies.comparison import compare
from ml.studies.lineup import Entry, Lineup
from tests.ml.studies.planted import QUICK_HAR, planted_world
from tests.ml.worlds import clustered_world, random_world


def lineup(*models, preset="default", **options):
    return Lineup.of({model: Entry(model, preset, {}) for model in models}, **options)


def with_drugs(world):
    codes = world.people.codes
    kinds = ["diagnosis", "medication"] * (len(codes) // 2)
    return replace(world, people=replace(world.people, codes=codes.assign(kind=kinds)))


@pytest.mark.parametrize("informative", [True, False])
def test_a_planted_effect_is_found_and_none_where_there_is_none(lab_of, informative):
    result = compare(lab_of(planted_world(informative=informative)), Lineup.of({"har": QUICK_HAR}), 4)
    helped = [finding.scope for finding in result.findings if finding.effect == "helped"]
    assert "overall" in helped if informative else helped == []
    assert ("the knowledge graph helped overall" in result.verdicts[1]) == informative


def test_baselines_and_controls_are_always_there(lab_of):
    result = compare(lab_of(random_world(patients=80)), lineup("gcn", "lstm", epochs=1), 1)
    rows = {row.label: row for row in result.rows}
    controls, baselines = ["gcn, no graph", "gcn, shuffled graph"], ["frequency", "history", "logistic"]
    assert list(rows) == ["gcn", *controls, "lstm", *baselines]
    assert rows["gcn"].edges_used == rows["gcn, shuffled graph"].edges_used > rows["gcn, no graph"].edges_used == 0
    strongest = max(baselines, key=lambda label: rows[label].validation)
    assert [(one.label, one.against) for one in result.differences] == [
        *(("gcn", other) for other in [*controls, "lstm", *baselines]),
        ("lstm", strongest),
    ]
    for one in result.differences:
        for metric, estimate in one.test.items():
            assert estimate.value == pytest.approx(
                rows[one.label].test[metric].value - rows[one.against].test[metric].value
            )
    assert "leave out the spread between seeds" in result.notes[0]


@pytest.mark.parametrize(
    ("task", "model", "shown", "scopes"),
    [("medication", "logistic", "jaccard", 0), ("topn", "diffkg", "recall@20", 2)],
)
def test_the_other_tasks(lab_of, task, model, shown, scopes):
    result = compare(lab_of(with_drugs(clustered_world(60))), lineup(model, task=task, epochs=1), 1)
    assert all(row.test[shown].low <= row.test[shown].value <= row.test[shown].high for row in result.rows)
    assert len(result.findings) == scopes


def test_fewer_training_patients_leave_the_test_patients_alone(lab_of):
    whole, part, beyond = (
        compare(lab_of(clustered_world(100)), lineup("history", epochs=1, design=Design(training_patients=count)), 1)
        for count in (None, 20, 1000)
    )
    assert part.patients == whole.patients | {"train": 20}
    assert "only 70 patients to train on" in beyond.notes[-1]


def test_a_graph_that_reaches_nothing_gets_no_controls(lab_of):
    result = compare(lab_of(replace(random_world(), messages=[])), lineup("har", epochs=1), 1)
    assert [row.control for row in result.rows] == [None] * 4
    assert "No edge of the knowledge graph reaches har" in result.verdicts[1]


def test_an_unknown_metric_is_refused_before_any_training(lab_of):
    lab = lab_of(random_world())
    with pytest.raises(RunError, match=r"--metric cannot be 'auc'.*rare/recall@20"):
        compare(lab, lineup("har"), 3, metrics=["auc"])
    assert lab.trained == 1


def test_the_task_is_one_that_all_models_do():
    assert lineup("frequency", "diffkg").first.task_name != lineup("frequency", "har").first.task_name == "diagnosis"
    assert lineup("diffkg", preset="paper").first.task_name == "topn"
    with pytest.raises(RunError, match="share no task: har does diagnosis; diffkg does"):
        lineup("har", "diffkg")
    with pytest.raises(RunError, match="MODEL cannot be 'hra'"):
        lineup("har", "hra")

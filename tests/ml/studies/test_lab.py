from dataclasses import replace

import numpy as np
import pytest

from ml.design import Design
from ml.errors import RunError
from ml.experiment import Experiment
from ml.runs import Runs
from ml.studies import lab as lab_module
from ml.tasks import Fold
from tests.ml.worlds import random_world

HAR = Experiment("har", changes={"epochs": 1, "size": 8, "hops": 1})


def trained(lab, experiment, fold=Fold.TEST):
    lab.attempt([experiment], fold)
    return lab.trained


def test_results_are_those_of_kg_train(lab_of, tmp_path):
    world = random_world(patients=40)
    [result] = lab_of(world).attempt([HAR], Fold.TEST)
    report = HAR.run(world, Runs(tmp_path)).report()
    assert {name: result.value(name) for name in result.metrics if "/" not in name} == pytest.approx(
        {name: value for name, value in report["test"].items() if "@" in name}
    )
    assert result.validation == report["validation"]["precision@10"]
    assert len(result.sums) == report["patients"]["test"]


def test_a_deterministic_model_runs_once(lab_of):
    results = lab_of(random_world()).repeat({"har": HAR, "history": Experiment("history")}, 2)
    assert [len(runs) for runs in results.values()] == [2, 1]


def test_the_cohort_and_each_reach_are_read_once(lab_of):
    world, reads = random_world(), []
    world.cohort = lambda: reads.append("cohort") or world.people
    world.edges = lambda concepts, reach: reads.append(reach) or world.messages
    wider = replace(HAR, changes=HAR.changes | {"hops": 2})
    lab_of(world).repeat({"har": HAR, "control": replace(HAR, control="none"), "wider": wider}, 2)
    assert reads[0] == "cohort"
    assert [reads.count(read) for read in ("cohort", HAR.settings.reach, wider.settings.reach)] == [1, 1, 1]


def test_an_interrupted_study_goes_on_from_its_finished_runs(lab_of):
    def interrupt(activity, done, total):
        if activity.startswith("Run 3 of 3"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lab_of(random_world(), progress=interrupt).repeat({"har": HAR}, 3)
    lab = lab_of(random_world())
    assert len(lab.repeat({"har": HAR}, 3)["har"]) == 3
    assert lab.trained == 1


def test_a_result_serves_only_the_same_data_settings_and_code(lab_of, monkeypatch):
    world = random_world()
    assert trained(lab_of(world), HAR) == 1
    assert trained(lab_of(random_world()), replace(HAR, task="diagnosis", device="cpu")) == 0

    for change in (
        {"seed": 1},
        {"control": "shuffled"},
        {"changes": HAR.changes | {"dropout": 0.11}},
        {"design": Design(training_patients=8)},
    ):
        assert trained(lab_of(world), replace(HAR, **change)) == 1
    people = world.people
    for change in (
        {"messages": world.messages[1:]},
        {"people": replace(people, records=people.records[::-1])},
        {"people": replace(people, times=people.times * 2)},
        {"people": replace(people, codes=people.codes.assign(concepts=people.codes["concepts"].tolist()[::-1]))},
    ):
        assert trained(lab_of(replace(world, **change)), HAR) == 1
    assert trained(lab_of(world), HAR, Fold.VALIDATION) == 1
    monkeypatch.setattr(lab_module, "code_digest", lambda: "edited")
    assert trained(lab_of(world), HAR) == 1


@pytest.mark.parametrize("kept", [0, 1, 200, -30])
def test_a_damaged_result_is_made_again(lab_of, tmp_path, kept):
    trained(lab_of(random_world()), Experiment("history"))
    [path] = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:kept])
    assert [trained(lab_of(random_world()), Experiment("history")) for _ in range(2)] == [1, 0]


def test_a_run_that_fails_is_named_and_costs_no_other(lab_of):
    wild = Experiment("logistic", changes={"learning_rate": 1e30, "batch": 1})
    with pytest.raises(RunError, match=r"wild, with seed 0: Training diverged.*finished runs are kept"):
        lab_of(random_world()).repeat({"wild": wild, "har": HAR}, 1)
    assert trained(lab_of(random_world()), HAR) == 0


def test_workers_give_the_results_of_one_process(lab_of, tmp_path):
    here = lab_of(random_world()).repeat({"har": HAR}, 3)["har"]
    for path in tmp_path.iterdir():
        path.unlink()
    away = lab_of(random_world(), jobs=2).repeat({"har": HAR}, 3)["har"]
    for one, other in zip(here, away, strict=True):
        np.testing.assert_allclose(one.sums, other.sums)
    assert not np.allclose(away[0].sums, away[1].sums)

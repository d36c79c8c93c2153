from dataclasses import replace

import numpy as np
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution

from ml.experiment import Experiment
from ml.models import MODELS
from ml.studies.comparison import compare
from ml.studies.lineup import Entry, Lineup
from ml.studies.spaces import SPACES, space_of
from ml.studies.tuning import tune
from ml.tasks import Fold
from tests.ml.worlds import clustered_world, random_world

LSTM = Experiment("lstm", changes={"epochs": 1, "size": 8})


def story(search):
    return [(trial.experiment.changes, trial.validation) for trial in search.trials]


@pytest.mark.parametrize(("model", "task"), [(model, task) for model, tasks in MODELS.items() for task in tasks])
def test_every_range_holds_only_values_that_its_model_takes(model, task):
    for preset in MODELS[model][task].presets:
        for name, values in space_of(Experiment(model, task, preset)).items():
            for value in values.choices if isinstance(values, CategoricalDistribution) else (values.low, values.high):
                assert getattr(Experiment(model, task, preset, changes={name: value}).settings, name) == value


def test_every_range_belongs_to_a_model():
    assert set(SPACES) <= set(MODELS)


def test_a_search_starts_from_the_given_settings_and_keeps_the_fixed_ones(lab_of):
    searches = tune(lab_of(clustered_world(60)), {"lstm": LSTM, "history": Experiment("history")}, 4)
    trials = searches["lstm"].trials
    assert [len(search.trials) for search in searches.values()] == [4, 1]
    assert trials[0].experiment == LSTM
    assert {trial.experiment.settings.size for trial in trials} == {8}
    assert len({trial.experiment.settings.learning_rate for trial in trials}) == 4
    assert searches["lstm"].best.validation == max(trial.validation for trial in trials)


def test_test_patients_have_no_say(lab_of):
    world = random_world(patients=60, codes=40)
    task, people = LSTM.split(world), world.people
    order, visits = np.arange(len(people.visits)), task.cases(task.patients(Fold.TEST))
    filled = visits[np.diff(people.records.indptr)[visits] > 0]
    order[filled] = filled[::-1]
    labs = lab_of(world), lab_of(replace(world, people=replace(people, records=people.records[order])))
    one, other = (tune(lab, {"lstm": LSTM}, 3)["lstm"] for lab in labs)
    assert [lab.trained for lab in labs] == [3, 3]
    assert story(one) == story(other)


def test_a_longer_search_goes_on_from_a_shorter(lab_of):
    logistic = {"logistic": Experiment("logistic", changes={"epochs": 1})}
    shorter, lab = tune(lab_of(clustered_world(60)), logistic, 10)["logistic"], lab_of(clustered_world(60))
    assert story(tune(lab, logistic, 12)["logistic"])[:10] == story(shorter)
    assert lab.trained == 2


def test_a_trial_that_diverges_does_not_end_the_search(lab_of, monkeypatch):
    monkeypatch.setitem(SPACES, "logistic", {"learning_rate": FloatDistribution(1e30, 1e31)})
    search = tune(lab_of(random_world()), {"it": Experiment("logistic", changes={"epochs": 1, "batch": 1})}, 3)["it"]
    assert [trial.validation is None for trial in search.trials] == [False, True, True]
    assert search.best is search.trials[0]


def test_a_comparison_gives_controls_and_baselines_the_same_budget(lab_of):
    lab, lineup = lab_of(clustered_world(60)), Lineup.of({"gcn": Entry("gcn", "default", {"size": 8})}, epochs=1)
    result = compare(lab, lineup, 1, trials=2)
    searched, fixed = 4, 2
    assert lab.trained == searched * 2 + fixed + len(result.rows)
    best = tune(lab, lineup.named, 2)["gcn"].best
    assert result.rows[0].settings == vars(best.experiment.settings)
    assert result.rows[0].validation == best.validation

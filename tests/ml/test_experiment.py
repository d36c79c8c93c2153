"""What holds for every model, from options to run folder."""

import json

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from ml import checkpoint
from ml.errors import RunError
from ml.evaluation import outcomes, rankings_and_truth
from ml.experiment import Experiment
from ml.metrics import ranking_metrics
from ml.models import MODELS
from ml.runs import Runs
from ml.tasks import Fold
from ml.trainer import best_of, fit
from tests.ml.worlds import World, build, clustered_world, cohort_of, random_world

LEARNERS = ["har", "lstm", "diffkg"]
RECIPES = [
    (name, task, preset)
    for name in [*LEARNERS, "frequency"]
    for task, kind in MODELS[name].items()
    for preset in kind.presets
    if task != "medication"
]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


@pytest.fixture
def train(runs):
    def train(model, world=None, *, task=None, preset="default", name=None, seed=0, device="cpu", **changes):
        experiment = Experiment(
            model, task or ("topn" if model == "diffkg" else None), preset, seed, device, {"epochs": 2} | changes
        )
        return experiment.run(world or random_world(patients=60), runs, name)

    return train


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model", LEARNERS)
def test_it_learns_what_frequency_cannot(train, model, device):
    report = train(model, clustered_world(), device=device, epochs=30, patience=30).report()
    assert report["test"]["recall@10"] > 0.9
    assert report["frequency_baseline"]["recall@10"] < 0.3


@pytest.mark.parametrize(("model", "task", "preset"), RECIPES)
def test_a_saved_run_gives_the_metrics_that_it_reports(train, model, task, preset):
    world = clustered_world(60)
    run = train(model, world, task=task, preset=preset)
    assert outcomes(checkpoint.restore(run, world.people), Fold.TEST).values().items() <= run.report()["test"].items()
    assert {file.suffix for file in run.folder.iterdir()} == {".json", ".safetensors"}
    assert run.folder.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("model", LEARNERS)
def test_a_patient_scores_the_same_alone_and_in_a_batch(train, model):
    world = random_world(patients=60)
    restored, patients = checkpoint.restore(train(model, world), world.people), np.arange(60)
    assert_close(torch.cat(list(restored.scores(np.split(patients, 60)))), next(restored.scores([patients])))


@pytest.mark.parametrize("model", LEARNERS)
def test_the_seed_fixes_the_weights(train, model):
    first, again, other = ((train(model, seed=seed).folder / "weights.safetensors").read_bytes() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("model", ["har", "diffkg"])
def test_without_any_knowledge_it_trains_and_says_so(train, model):
    people = random_world(patients=60).people
    people.codes["concepts"] = [[]] * len(people.codes)
    report = train(model, World(people, [])).report()
    assert report["edges_used"] == 0
    assert "learned without knowledge" in report["notes"][-1]


def test_the_paper_preset_drops_unmapped_codes_but_is_measured_on_all(train):
    world = World(cohort_of([[[0, 1], [0, 1]]] * 20, [["a"], []]), [])
    report = train("har", world, preset="paper").report()
    assert (report["codes"], report["test"]["recall@10"], report["frequency_baseline"]["recall@10"]) == (1, 0.5, 1)


def test_training_stops_after_its_patience_and_keeps_the_best_epoch():
    model = build("lstm", random_world(patients=200, codes=40), epochs=100, patience=3)
    epochs = fit(model)
    best = best_of(epochs)
    assert len(epochs) == best.number + 3
    assert ranking_metrics(*rankings_and_truth(model, Fold.VALIDATION))[model.watched] == best.validation
    assert best.validation != epochs[-1].validation


def test_test_patients_have_no_part_in_training(train):
    world = clustered_world(60)
    task = build("har", world).task
    first = train("har", world, epochs=8)
    records = world.people.records
    for visit in task.cases(task.patients(Fold.TEST)):
        records.indices[records.indptr[visit] : records.indptr[visit + 1]] = [0, 11, 22, 33]
    second = train("har", world, epochs=8)
    assert first.report()["test"] != second.report()["test"]
    assert (first.folder / "weights.safetensors").read_bytes() == (second.folder / "weights.safetensors").read_bytes()


def test_a_run_is_never_overwritten(train):
    assert [train("frequency").name for _ in range(2)] == ["frequency-generated", "frequency-generated-2"]
    with pytest.raises(RunError, match="already a run"):
        train("frequency", name="frequency-generated")


@pytest.mark.parametrize("name", ["../escape", ".hidden", "a/b", ""])
def test_a_name_stays_inside_the_runs_folder(train, name):
    with pytest.raises(RunError, match="cannot name a run"):
        train("frequency", name=name)


def test_a_run_that_fails_to_save_leaves_nothing(runs):
    def fill(run):
        run.write("config", {})
        raise OSError

    with pytest.raises(OSError), runs.reserve("half") as reservation:  # noqa: PT011
        reservation.finish(fill)
    assert runs.listing([]) == []
    assert list(runs.folder.rglob("*.json")) == []


def test_a_newer_or_damaged_run_is_refused_and_does_not_hide_the_others(train, runs):
    newer, damaged, _ = (train("frequency", name=name) for name in "abc")
    (newer.folder / "config.json").write_text(json.dumps({"format": 99}))
    (damaged.folder / "config.json").write_text("{")
    notes = [row["note"] for row in runs.listing([])]
    assert "format 99" in notes[0]
    assert "Cannot read" in notes[1]
    assert notes[2] is None


def test_results_of_an_earlier_run_of_the_same_name_are_not_taken_for_this_ones(train, runs):
    train("frequency", name="r")
    rows = runs.listing([{"name": "r", "started": "2020-01-01T00:00:00+00:00", "status": "complete"}])
    assert [(row["written_back"], row["note"]) for row in rows] == [("complete", "it has no folder here"), (None, None)]

"""Training on CUDA. These need no database, so they also run with `--noconftest` where only torch is installed."""

from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from benchmarks.har_inputs import generated
from ml import checkpoint
from ml.evaluation import outcomes
from ml.experiment import Experiment
from ml.models import MODELS
from ml.runs import Runs
from ml.stepping import Stepper
from ml.tasks import Fold
from tests.ml.worlds import World, clustered_world, gradients

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

RECIPES = [
    Experiment(name, task, preset, changes={"epochs": 2})
    for name, kinds in MODELS.items()
    for task, kind in kinds.items()
    for preset, settings in kind.presets.items()
    if preset == "default" or settings != kind.presets["default"]
]
every_recipe = pytest.mark.parametrize("experiment", RECIPES, ids=lambda one: f"{one.model}-{one.task}-{one.preset}")


@cache
def world():
    found = clustered_world(60)
    kinds = ["diagnosis", "diagnosis", "medication", "diagnosis", "medication"] * 12
    return World(replace(found.people, codes=found.people.codes.assign(kind=kinds)), found.messages)


@every_recipe
def test_a_run_from_the_gpu_has_the_same_metrics_on_the_cpu(experiment, tmp_path):
    run = experiment.run(world(), Runs(tmp_path))
    again = outcomes(checkpoint.restore(run, world().people), Fold.TEST, checkpoint.caution(run)).values()
    assert run.config["device"] == "cuda"
    assert again["recall@20"] == pytest.approx(run.report()["test"]["recall@20"], abs=0.05)  # ties fall differently


@every_recipe
def test_scores_and_gradients_equal_the_cpus(experiment):
    found = []
    for device in ("cpu", "cuda"):
        model = replace(experiment, device=device).build(experiment.split(world()), world()).double().eval()
        # Top-N models rank in place, and cuDNN gives gradients only in training.
        with torch.set_grad_enabled(experiment.task != "topn"), torch.backends.cudnn.flags(enabled=False):
            scores = next(model.scores([np.arange(20)]))
        slopes = gradients(model, scores.sin().sum()) if scores.requires_grad else {}
        found.append([scores.cpu(), {name: slope.to_dense().cpu() for name, slope in slopes.items()}])
    assert_close(*found, atol=1e-6, rtol=1e-5)


@every_recipe
@pytest.mark.filterwarnings("ignore:Synchronization debug mode is a prototype")
def test_the_host_never_waits_for_the_gpu_within_a_step(experiment):
    model = experiment.build(experiment.split(world()), world()).train()
    if not list(model.parameters()):
        pytest.skip("takes no steps")
    stepper = Stepper(model)
    for mode in ("default", "error"):  # the first epoch fills caches
        for loss in model.losses():
            torch.cuda.set_sync_debug_mode(mode)
            try:
                stepper.step(loss)
            finally:
                torch.cuda.set_sync_debug_mode("default")
    assert model.steps_taken >= 2


def test_a_batch_that_does_not_fit_is_split_and_takes_the_same_step():
    changes = {"batch": 2000, "dropout": 0.0}
    experiment, store = Experiment("har", preset="paper", device="cuda", changes=changes), generated(patients=3000)

    def losses_and_parts():
        model = experiment.build(experiment.split(store), store)
        stepper = Stepper(model)
        return [stepper.step(loss).item() for loss in islice(model.losses(), 2)], stepper.parts

    torch.cuda.reset_peak_memory_stats()
    whole, _ = losses_and_parts()
    room = torch.cuda.max_memory_allocated() / 3
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.get_device_properties().total_memory)
    try:
        split, parts = losses_and_parts()
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert parts > 1
    assert split == pytest.approx(whole, rel=1e-4)

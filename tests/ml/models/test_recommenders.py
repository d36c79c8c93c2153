"""What every top-N model promises, whatever is inside it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from ml import checkpoint
from ml.design import Design
from ml.errors import RunError
from ml.evaluation import outcomes
from ml.experiment import Experiment
from ml.models.recommenders import RECOMMENDERS
from ml.models.ridge import leave_own_out
from ml.runs import Runs
from ml.tasks import Fold, TopN
from ml.trainer import fit
from tests.ml.worlds import World, build, clustered_world, random_world

ABLATIONS = [
    *({"collaborative": part} for part in ("mf", "lightgcn", "sgl")),
    {"schedule": "cosine", "reverse_steps": 2},
    {"denoise": False},
    {"ckgc_weight": 0.0, "contrast_weight": 0.0},
    {"paired_codes": 40, "candidates": 10},
]
VARIANTS = [*((name, {}) for name in RECOMMENDERS), *(("diffkg", changes) for changes in ABLATIONS)]
PATIENTS = np.arange(40)


@torch.no_grad()
def scores(model, batches):
    return torch.cat(list(model.eval().scores(batches)))


@pytest.mark.parametrize(("name", "changes"), VARIANTS, ids=str)
def test_the_contract(name, changes, tmp_path):
    world = random_world(patients=len(PATIENTS), codes=50)
    run = Experiment(name, "topn", changes={"epochs": 2} | changes).run(world, Runs(tmp_path))
    model = checkpoint.restore(run, world.people)
    assert outcomes(model, Fold.TEST).values().items() <= run.report()["test"].items()
    together = scores(model, [PATIENTS])
    assert together.isfinite().all()
    assert_close(scores(model, np.split(PATIENTS, len(PATIENTS))), together)
    if model.scores_new_patients:
        assert (
            scores(checkpoint.restore_for(run, world.people.with_visits(np.array([0]))), [PATIENTS[:1]])
            .isfinite()
            .all()
        )
    else:
        with pytest.raises(RunError, match="cannot score others"):
            checkpoint.restore_for(run, world.people)


@pytest.mark.parametrize(("name", "changes"), VARIANTS[: len(RECOMMENDERS) + 3], ids=str)
def test_it_learns_which_cluster_a_patient_is_in(name, changes):
    steps = {"batch": 16} if name in ("multivae", "cdae", "diffrec") else {"batch": 128}
    model = build(name, clustered_world(120), epochs=8, patience=8, learning_rate=0.02, **steps, **changes)
    fit(model)
    assert outcomes(model, Fold.TEST).values()["recall@10"] > 0.6  # frequency gets 0.2


@pytest.mark.parametrize("name", RECOMMENDERS)
def test_hidden_codes_have_no_part_in_training(name):
    world = clustered_world(30)
    task = TopN.split(world.people)
    swapped = replace(task, folds=np.array([Fold.TRAIN, Fold.TEST, Fold.VALIDATION])[task.folds])
    fixed = {"strength": 5.0} if name == "ease" else {"epochs": 1}
    found = []
    for one in (task, swapped):
        fit(model := build(name, world, task=one, **fixed))
        found.append(scores(model, [PATIENTS[:30]]))
    assert_close(*found)


@pytest.mark.parametrize("name", RECOMMENDERS)
def test_with_drugs_as_items_and_no_knowledge(name, tmp_path):
    people = clustered_world(30).people
    people = replace(people, codes=people.codes.assign(kind=["diagnosis", *["medication"] * 4] * 12))
    run = Experiment(name, "topn", changes={"epochs": 1}, design=Design(items="drugs")).run(
        World(people, []), Runs(tmp_path)
    )
    model = checkpoint.restore(run, people)
    assert set(people.codes["kind"][outcomes(model, Fold.TEST).rankings.codes.ravel()]) == {"medication"}


@given(st.integers(0, 1000), st.floats(0.5, 50))
def test_ease_is_a_ridge_regression_of_each_code_on_the_others(seed, strength):
    rows = (np.random.default_rng(seed).random((20, 6)) < 0.4).astype(float)
    weights = leave_own_out(torch.from_numpy(rows.T @ rows), strength).numpy()
    for code in range(6):
        others = np.delete(rows, code, axis=1)
        expected = np.linalg.solve(others.T @ others + strength * np.eye(5), others.T @ rows[:, code])
        np.testing.assert_allclose(weights[:, code], np.insert(expected, code, 0), atol=1e-9)


@torch.no_grad()
def test_kgcn_scores_as_its_equation_says():
    model = build("kgcn", random_world(patients=40), size=8)
    sources, relations = model.neighbours
    for patient, found in zip(model.patients[:3] * 1, scores(model, [PATIENTS[:3]]), strict=True):
        heard = ((model.relations[relations] @ patient).softmax(dim=1)[..., None] * model.entities[sources]).sum(dim=1)
        assert_close(found, model.mix(model.entities[: len(heard)] + heard).tanh() @ patient)

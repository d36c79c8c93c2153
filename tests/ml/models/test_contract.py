"""What every next-visit model promises, whatever is inside it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from ml import checkpoint
from ml.evaluation import rankings_and_truth
from ml.experiment import Experiment
from ml.metrics import NO_CODE
from ml.models import MODELS
from ml.models.backbones import BACKBONES
from ml.models.encoders import ENCODERS
from ml.runs import Runs
from ml.tasks import Fold
from ml.trainer import fit
from tests.ml.worlds import World, build, clustered_world, cohort_of, random_world

KINDS = {name: kinds["diagnosis"] for name, kinds in MODELS.items() if "diagnosis" in kinds}
VARIANTS = [(name, preset) for name, kind in KINDS.items() for preset in kind.presets]
EVERYONE = np.arange(30)


def small(name, preset, **changes):
    """Those of the changes that the model has settings for."""
    return {key: value for key, value in ({"size": 8} | changes).items() if hasattr(KINDS[name].presets[preset], key)}


@cache
def mixed_world():
    """With drugs and procedures, and with diagnoses that share a category."""
    world = random_world(patients=len(EVERYONE), codes=16)
    kinds, names = ["diagnosis"] * 12 + ["medication", "procedure"] * 2, [f"40{n // 3}.{n % 3}" for n in range(16)]
    return World(replace(world.people, codes=world.people.codes.assign(kind=kinds, code=names)), world.messages)


@torch.no_grad()
def scores(model, patients):
    return torch.cat(list(model.eval().scores([np.asarray(batch) for batch in patients])))


@pytest.fixture(scope="module", params=VARIANTS, ids="-".join)
def trained(request, tmp_path_factory):
    """A stored run, and the model in memory that it was saved from."""
    (name, preset), saved, save = request.param, [], checkpoint.save
    experiment = Experiment(name, "diagnosis", preset, changes=small(name, preset, epochs=2, learning_rate=0.05))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoint, "save", lambda model, *rest: (saved.append(model), save(model, *rest)))
        run = experiment.run(mixed_world(), Runs(tmp_path_factory.mktemp("runs")))
    return run, saved[0]


def test_a_saved_model_predicts_the_same(trained):
    run, model = trained
    assert_close(scores(checkpoint.restore(run, mixed_world().people), [EVERYONE]), scores(model, [EVERYONE]))


def test_a_patient_scores_the_same_alone_and_in_a_batch(trained):
    _, model = trained
    assert_close(scores(model, EVERYONE[:8, None]), scores(model, [EVERYONE[:8]]))


def test_a_later_visit_never_changes_an_earlier_prediction(trained):
    """Each patient's last visit gets other codes and another time."""
    (run, model), cohort = trained, mixed_world().people
    lasts, rows = cohort.first_visits + cohort.visit_counts - 1, np.arange(len(cohort.visits))
    is_earlier = np.isin(rows, lasts, invert=True)
    rows[lasts] = np.roll(lasts, 1)
    changed = replace(cohort, records=cohort.records[rows], times=np.where(is_earlier, cohort.times, 7 * cohort.times))
    before, after = scores(model, [EVERYONE]), scores(checkpoint.restore_for(run, changed), [EVERYONE])
    assert_close(after[is_earlier], before[is_earlier])
    assert torch.allclose(after, before) == (run.config["model"] == "frequency")


@pytest.mark.parametrize("visits", [1, 3])
def test_a_new_patient_scores_as_one_with_the_same_history_did(trained, visits):
    (run, model), cohort = trained, mixed_world().people
    patient = cohort.visit_counts.argmax()
    stranger = checkpoint.restore_for(run, cohort.with_visits(cohort.visits_of([patient])[:visits]))
    assert_close(scores(stranger, [[0]]), scores(model, [[patient]])[:visits])


def test_a_history_with_no_known_code_has_finite_scores(trained):
    run, model = trained
    found = scores(checkpoint.restore_for(run, cohort_of([[[0], []]], [[]])), [[0]])
    assert found.shape == (2, len(model.task.vocabulary))
    assert found.isfinite().all()


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("name", ENCODERS)
def test_any_encoder_trains_with_any_backbone(name, backbone):
    """In batches of one: code 2 has a concept with no edges, code 3 has no concept, and one visit has no code."""
    histories = [[[0, 2], [], [1, 3], [0]], [[2], [3]]] * 5
    world = World(cohort_of(histories, [["a"], ["b"], ["c"], []]), [("a", "P", "b", False), ("b", "P", "a", True)])
    model = build(name, world, size=8, backbone=backbone)
    for patient in (0, 1):
        model.loss(np.array([patient])).backward()
    assert all(weights.grad.isfinite().all() for weights in model.backbone.parameters())
    assert all(weights.grad.to_dense().isfinite().all() for weights in model.parameters() if weights.grad is not None)
    assert scores(model, [[0], [1]]).isfinite().all()


@pytest.mark.parametrize(("name", "preset"), [variant for variant in VARIANTS if variant[0] != "frequency"])
def test_it_fits_a_tiny_cohort(name, preset):
    """A patient's codes all come from one of six clusters of ten, so chance puts a sixth of the top five in it."""
    changes = small(name, preset, size=16, epochs=12, patience=12, batch=64, learning_rate=0.03, dropout=0.0)
    model = build(name, clustered_world(patients=90), preset, **changes)
    fit(model)
    ranked, truth = rankings_and_truth(model, Fold.TRAIN)
    assert (ranked[:, :5] != NO_CODE).all()
    assert np.mean(ranked[:, :5] // 10 == truth.argmax(axis=1)[:, None] // 10) > 0.7

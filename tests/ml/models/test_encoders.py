from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from ml.errors import RunError
from ml.experiment import Experiment
from ml.models.backbones import BACKBONES
from ml.models.encoders import ENCODERS
from ml.models.graph import SCOPES
from ml.models.graph import model as graph_model
from ml.tasks import Fold
from ml.trainer import fit
from tests.ml.models import plain_encoders, plain_har
from tests.ml.worlds import build, gradients, random_world

EXACT = {"rtol": 1e-5, "atol": 1e-5}  # a code's share in its concept is rounded to single precision
PLAIN = {"har": partial(plain_har.visit_vector, attention=None)} | {
    name: partial(plain_encoders.visit_vector, getattr(plain_encoders, name)) for name in ENCODERS if name != "har"
}


def assert_equals_plain_form(name, model):
    """Over three time steps, the first with no state: the vectors, and the gradients of weights and states."""
    with torch.no_grad():
        for weights in model.parameters():
            weights += torch.randn_like(weights) / 5  # some start as zeros or ones
    model.given = torch.nn.Parameter(torch.randn(4, model.settings.size).double())
    encode = model.encoder(model.inputs[:6])
    ours = [encode(slice(0, 2), None), encode(slice(2, 5), model.given[:3]), encode(slice(5, 6), model.given[3:])]
    embeddings, states = plain_har.concept_embeddings(model), torch.cat([0 * model.given[:2], model.given])
    plain = torch.stack([PLAIN[name](model, embeddings, visit, state) for visit, state in enumerate(states)])
    assert_close(torch.cat(ours), plain, **EXACT)
    assert_close(*(gradients(model, vectors.sin().sum()) for vectors in (torch.cat(ours), plain)), **EXACT)


@pytest.mark.parametrize("name", ENCODERS)
@settings(max_examples=12)
@given(st.integers(0, 10**6), st.integers(1, 3), st.sampled_from(["default", "paper"]), st.sampled_from([25, 8, 0]))
def test_vectors_and_gradients_equal_those_of_the_plain_form(name, seed, hops, preset, triples):
    world = random_world(seed, patients=30, triples=triples)
    assert_equals_plain_form(name, build(name, world, preset, size=4, hops=1 if name == "dgrnn" else hops).double())


@pytest.mark.parametrize("ablation", ["relation-only", "node-only", "no-state"])
@pytest.mark.parametrize("changes", [{"heads": 1, "hops": 1}, {"heads": 3, "hops": 3, "layers": 2}])
def test_so_do_those_of_hars_ablations(ablation, changes):
    model = build("har", random_world(triples=120), "paper", size=4, ablation=ablation, **changes)
    assert_equals_plain_form("har", model.double())


@pytest.mark.parametrize("name", ["har", "dgrnn", "medpath"])
def test_so_do_those_of_a_batch_that_is_too_large_to_keep(name, monkeypatch):
    monkeypatch.setattr(graph_model, "FLOATS_AT_ONCE", 300)
    monkeypatch.setattr(graph_model, "FLOATS_KEPT", 500)
    assert_equals_plain_form(name, build(name, random_world(), "paper", size=4).double())


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("backbone", BACKBONES)
def test_with_lambda_one_it_is_the_bare_backbone(name, backbone):
    world = random_world()
    model = build(name, world, "paper", size=12, self_weight=1, backbone=backbone).eval()
    bare = build(backbone, world, "paper", model.task, size=12).eval()
    assert not bare.load_state_dict(model.state_dict(), strict=False).missing_keys
    assert_close(*(next(one.scores([np.arange(20)])) for one in (model, bare)))


@pytest.mark.parametrize("name", ENCODERS)
def test_every_weight_takes_part(name):
    model = build(name, random_world(triples=60), "paper", size=8)
    loss = model.loss(model.task.patients(Fold.TRAIN))
    assert [name for name, gradient in gradients(model, loss).items() if not gradient.any()] == []


def test_layers_set_the_reach_and_may_not_pass_the_hops():
    assert Experiment("har", changes={"hops": 3}).settings.reach.hops == 3
    assert Experiment("rgcn", changes={"hops": 3, "layers": 1}).settings.reach.hops == 1
    with pytest.raises(RunError, match="3 layers need at least as many hops, not 2"):
        Experiment("har", changes={"hops": 2, "layers": 3})


def test_a_scope_replaces_that_of_either_preset():
    wide = Experiment("har", preset="paper", changes=SCOPES["wide"]).settings.reach
    narrow = Experiment("har", changes=SCOPES["narrow"]).settings.reach
    assert (wide.fan_out, wide.predicates, wide.mapped_only) == (16, None, False)
    assert (narrow.fan_out, len(narrow.predicates), narrow.mapped_only) == (None, 9, True)


@pytest.mark.parametrize("name", ENCODERS)
def test_in_a_large_graph_training_touches_only_the_concepts_that_visits_hear(name, monkeypatch):
    monkeypatch.setattr(graph_model, "MOST_DENSE_CONCEPTS", 0)
    world = random_world(patients=30)
    world.messages.append(("far", "P", "off", False))
    model = build(name, world, size=4, epochs=1)
    model.loss(model.task.patients(Fold.TRAIN)).backward()
    heard = model.concepts.grad.coalesce().indices()[0].tolist()
    assert 0 < len(heard) <= len(model.concepts) - 2
    before = model.concepts.detach().clone()
    fit(model)
    assert (model.concepts != before).any(dim=1).nonzero()[:, 0].tolist() == heard

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from ml.models.har import faithfulness
from ml.tasks import Diagnosis, Fold
from tests.ml.models import plain_har
from tests.ml.worlds import World, build, cohort_of, gradients, random_world

EXACT = {"rtol": 1e-6, "atol": 1e-7}


def har(world, **changes):
    """In double precision without dropout, with every patient and code in the training fold."""
    cohort = world.people
    task = Diagnosis(cohort, np.full(len(cohort.patients), Fold.TRAIN), np.arange(len(cohort.codes)))
    return build("har", world, "paper", task, size=8, **changes).double().eval()


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3]), st.sampled_from([0, 8, 60, 200]))
def test_outputs_and_gradients_equal_those_of_the_plain_per_visit_form(seed, hops, triples):
    model = har(random_world(seed, patients=6, triples=triples), hops=hops)
    everyone, followed = np.arange(6), model.task.patients(Fold.TRAIN)

    expected = [p for patient in everyone for p in plain_har.predict(model, model.task.cohort.visits_of([patient]))]
    assert_close(next(model.scores([everyone])), torch.stack(expected), **EXACT)

    loss, plain_loss = model.loss(followed), sum(plain_har.patient_loss(model, p) for p in followed) / len(followed)
    assert_close(loss, plain_loss, **EXACT)
    assert_close(gradients(model, loss), gradients(model, plain_loss), **EXACT)


@pytest.mark.parametrize("hops", [1, 2, 3])
@torch.no_grad()
def test_the_attention_on_show_is_the_attention_that_was_used(hops):
    model = har(random_world(patients=6), hops=hops)
    expected = {}
    for patient in range(6):
        plain_har.predict(model, model.task.cohort.visits_of([patient]), expected)
    shown = model.attention(np.arange(6)).set_index(["visit", "code", "via", "relation", "concept"])
    assert sorted(shown.index) == sorted(expected) != []
    weights = torch.tensor([expected[key] for key in shown.index]).numpy()
    np.testing.assert_allclose(shown[["weight", "node_weight"]], weights, rtol=1e-5)
    np.testing.assert_allclose(shown["relation_weight"] * shown["node_weight"], shown["weight"])


def test_one_edge_worked_by_hand():
    """Code 0 hears code 1 through the first of two relations, which with no relation embeddings weigh a half each."""
    model = har(
        World(cohort_of([[[0], [1]]], [["a"], ["b"]]), [("b", "P", "a", False)]), hops=1, heads=1, self_weight=0.25
    )
    model.relations.data.zero_()
    message = model.codes[1] @ model.layers[0].message_maps[0]
    assert_close(model.encoder(model.inputs[[0]])(slice(0, 1), None)[0], 0.25 * model.codes[0] + 0.75 * 0.5 * message)


def test_a_later_visit_never_changes_an_earlier_prediction():
    concepts, messages = [["a"], ["b"], []], [("b", "P", "a", False), ("a", "P", "b", True)]
    model = har(World(cohort_of([[[0], [1, 2], [0]], [[0], [1, 2], [1], [2]]], concepts), messages))
    scores = next(model.scores([np.arange(2)]))
    assert_close(scores[:2], scores[3:5])
    assert not torch.allclose(scores[2], scores[5])


@pytest.mark.parametrize("ablation", ["relation-only", "node-only"])
@torch.no_grad()
def test_an_ablation_shows_ones_for_the_attention_that_it_lacks(ablation):
    shown = har(random_world(), ablation=ablation).attention(np.arange(20))
    lacking, other = ["node_weight", "relation_weight"][:: 1 if ablation == "relation-only" else -1]
    np.testing.assert_allclose(shown[lacking], 1)
    assert shown[other].min() < 0.5


def test_extreme_scores_give_finite_results():
    model = har(random_world(triples=200), sharpness=1e4).float()
    loss = model.loss(model.task.patients(Fold.TRAIN))
    assert all(gradient.isfinite().all() for gradient in gradients(model, loss).values())


@torch.no_grad()
def test_faithfulness_is_the_move_to_a_graph_without_the_most_attended_edge():
    cohort, messages = cohort_of([[[0]]], [["a"], ["b"], ["c"], ["d"]]), [(s, "P", "a", False) for s in "bcd"]
    model = har(World(cohort, messages), hops=1)
    strongest = model.attention(np.arange(1))["weight"].argmax()
    others = [har(World(cohort, messages[:edge] + messages[edge + 1 :]), hops=1) for edge in range(3)]
    intact, *altered = (next(one.scores([np.arange(1)])) for one in [model, *others])
    moves = [(scores - intact).abs().sum().item() for scores in altered]

    found = faithfulness(model, np.arange(1))
    assert found["attended"] == pytest.approx(moves[strongest])
    assert min(moves) <= found["random"] <= max(moves)
    assert (found["ratio"], found["visits"]) == (pytest.approx(found["attended"] / found["random"]), 1)
    assert_close(next(model.scores([np.arange(1)])), intact)


def test_the_most_attended_edges_matter_more_than_random_ones():
    found = faithfulness(har(random_world(patients=40, triples=120)), np.arange(40))
    assert found["ratio"] > 1.2
    assert found["share"] > 0.6


def test_with_no_edges_or_no_patients_there_is_no_faithfulness():
    assert faithfulness(har(random_world(triples=0)), np.arange(20)) == {}
    assert faithfulness(har(random_world()), np.arange(0)) == {}

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional
from torch.testing import assert_close

from ml.knowledge import Knowledge
from ml.models.bpr import training_triples
from ml.models.diffkg.diffusion import Diffusion, noise_levels
from ml.models.diffkg.item_graph import ItemGraph
from tests.ml.worlds import build, clustered_world, gradients, random_world


def diffkg(seed=0, preset="default", **changes):
    changes = {"top_k": 2, "collaborative": "lightgcn", "code_edges": 0} | changes
    model = build("diffkg", random_world(seed, patients=40), preset, size=8, denoiser_size=16, **changes)
    model.double().eval().rebuild()
    return model


def original_messages(model):
    return torch.as_tensor(model.graph.messages(model.graph.triples))


def plain_embeddings(model, messages):
    """The slides' aggregation and propagation, an item and a layer at a time."""
    part, items = model.aggregation, []
    for item in range(model.graph.items):
        own, (sources, relations, _) = part.entities[item], messages[:, messages[2] == item]
        neighbours = part.entities[sources]
        joined = torch.cat([neighbours, own.expand_as(neighbours)], dim=1)
        weights = functional.leaky_relu((part.relations[relations] * (joined @ part.pair_map.T)).sum(dim=1), 0.2)
        items.append(functional.normalize(own + weights.softmax(dim=0) @ neighbours, dim=0) + own / 2)
    had = torch.as_tensor(model.baskets.toarray()).double()
    spread = had / (had.sum(dim=1, keepdim=True) * had.sum(dim=0)).clamp(min=1).sqrt()
    layers = [(model.propagation.patients, torch.stack(items))]
    for _ in range(2):
        layers.append((spread @ layers[-1][1], spread.T @ layers[-1][0]))
    return [sum(side) for side in zip(*layers, strict=True)]


@given(st.integers(0, 1000))
def test_the_paper_presets_loss_and_gradients_equal_the_slides_formulas(seed):
    model = diffkg(seed, "paper", weight_decay=1e-3)
    triples, denoised, original = training_triples(model.baskets), model.denoised_messages(), original_messages(model)
    patients, positives, negatives = triples
    (people, items), (people_before, items_before) = (
        plain_embeddings(model, denoised),
        plain_embeddings(model, original),
    )

    def contrast(one, other, anchors):
        similar = (functional.cosine_similarity(one[:, None], other[None], dim=2) / 0.1).exp()
        return -(similar.diagonal() / similar.sum(dim=1)).log()[anchors].mean()

    scores = people @ items.T
    bpr = -(scores[patients, positives] - scores[patients, negatives]).sigmoid().log().mean()
    decay = sum(weight.square().sum() for name, weight in model.named_parameters() if "diffusion" not in name)
    agreement = contrast(people_before, people, patients) + contrast(items_before, items, positives)
    expected = bpr + 0.1 * agreement + 1e-3 * decay

    loss, close = model.recommendation_loss(triples, denoised, original), {"rtol": 1e-5, "atol": 1e-6}
    assert_close(loss, expected, **close)
    assert_close(gradients(model, loss), gradients(model, expected), **close)
    assert_close(next(model.scores([np.arange(40)])), scores, **close)


def test_a_pool_that_holds_everyone_is_the_full_contrast():
    pooled, full = diffkg(contrast_pool=1000), diffkg(contrast_pool=None)
    everyone = np.stack([np.arange(40 * 12) % 40, np.arange(40 * 12) % 12, np.zeros(40 * 12, int)])
    assert_close(
        *(m.recommendation_loss(everyone, m.denoised_messages(), original_messages(m)) for m in (pooled, full))
    )


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_different_denoised_graph_changes_the_gradients_of_a_real_epoch(preset):
    def first_recommendation_gradients(shift):
        model = diffkg(preset=preset, denoiser_batch=1000, edge_keep=1)
        model.diffusion.write.bias.data[shift] += 100  # now every item chooses this entity
        epoch = model.losses()
        next(epoch)
        return gradients(model, next(epoch).whole())["aggregation.entities"]

    assert_close(first_recommendation_gradients(0), first_recommendation_gradients(0))
    assert not torch.allclose(first_recommendation_gradients(0), first_recommendation_gradients(1), atol=1e-5)


def test_the_denoising_loss_joins_elbo_and_ckgc_and_trains_only_the_denoiser():
    model = diffkg(preset="paper", ckgc_weight=0.3)
    items = model.graph.linked
    torch.manual_seed(1)
    loss = model.denoising_loss(items, model.items_through_patients())
    torch.manual_seed(1)
    elbo, estimates = model.diffusion.elbo(torch.as_tensor(model.graph.adjacency[items].toarray()).double())
    had = torch.as_tensor(model.baskets.toarray()).double()
    through_patients = (had @ estimates[:, : model.graph.items].T).T @ model.propagation.patients
    assert_close(loss, 0.7 * elbo + 0.3 * (through_patients - model.aggregation.entities[items]).square().mean())
    assert all(gradient.any() == name.startswith("diffusion") for name, gradient in gradients(model, loss).items())


def test_the_forward_process_has_the_mean_and_variance_of_its_schedule():
    torch.manual_seed(0)
    noisy = Diffusion(50_000, 1, noise_levels("linear", 3, 0.1, 0.5)).corrupt(torch.ones(3, 50_000), torch.arange(3))
    variances = torch.tensor([0.1, 0.3, 0.5])
    assert_close((noisy.mean(dim=1), noisy.var(dim=1)), ((1 - variances).sqrt(), variances), atol=0.01, rtol=0)


def test_the_elbo_weighs_a_step_by_half_its_loss_of_signal_to_noise():
    assert Diffusion(2, 2, noise_levels("linear", 3, 0.1, 0.5)).elbo_weights.tolist() == pytest.approx(
        [1, (9 - 7 / 3) / 2, (7 / 3 - 1) / 2]
    )


@given(st.integers(0, 1000), st.integers(1, 60))
def test_the_reverse_chain_in_the_hidden_layer_equals_the_plain_one(seed, steps):
    torch.manual_seed(seed)
    diffusion = Diffusion(9, 5, noise_levels("linear", steps, 0.01, 0.4)).double().eval()
    for parameter in diffusion.parameters():
        parameter.data.normal_(std=0.5)
    rows = noisy = torch.randn(4, 9).double()
    left = [1, *(1 - np.linspace(0.01, 0.4, steps))]
    for step in reversed(range(steps)):
        before, now = left[step : step + 2]
        estimate = diffusion.estimate(rows, torch.full([4], step))
        rows = (before**0.5 * (1 - now / before) * estimate + (now / before) ** 0.5 * (1 - before) * rows) / (1 - now)
    assert_close(next(diffusion.reverse([noisy])), rows, rtol=1e-4, atol=1e-4)


def test_codes_take_the_place_of_their_concepts():
    messages = [
        ("b", "P", "a", True),
        ("a", "P", "b", False),
        ("x", "Q", "a", False),
        ("x", "Q", "b", False),
        ("y", "Q", "a", False),
    ]
    graph = ItemGraph.lifted(Knowledge.around([["a"], ["a"], ["b"], []], messages), most_concepts=1)
    assert graph.concepts.tolist() == [2]
    assert graph.triples.T.tolist() == [[0, 0, 2], [1, 0, 2], [4, 1, 0], [4, 1, 1], [4, 1, 2]]
    assert graph.linked.tolist() == [0, 1, 2]


@given(st.integers(0, 1000))
def test_the_rebuilt_graph_is_exactly_what_the_items_chose(seed):
    model = diffkg(seed)
    chosen = {
        frozenset([item, other])
        for item, row in zip(model.graph.linked, model.chosen.tolist(), strict=True)
        for other in row
    }
    known = {frozenset([subject, other]) for subject, _, other in model.graph.triples.T}
    triples = model.denoised_triples()
    pairs = {
        status: {frozenset([t.subject, t.object]) for t in triples.itertuples() if t.status == status}
        for status in ("kept", "dropped", "added")
    }
    assert pairs == {"kept": chosen & known, "dropped": known - chosen, "added": chosen - known}
    assert {frozenset([source, item]) for source, _, item in model.denoised_messages().T.tolist()} == chosen
    assert all(len(pair) == 2 for pair in chosen)


def test_by_default_training_teaches_the_denoiser_the_real_edges():
    model = build("diffkg", clustered_world(), top_k=2, code_edges=0)
    model.rebuild()
    assert model.denoised_triples()["status"].eq("kept").sum() < 15
    optimiser = torch.optim.Adam(model.parameters(), model.settings.learning_rate)
    for _ in range(30):
        for loss in model.losses():
            optimiser.zero_grad()
            loss.whole().backward()
            optimiser.step()
    assert model.denoised_triples()["status"].eq("kept").sum() > 50  # of 60


def test_a_negative_is_never_one_of_the_patients_codes():
    model = diffkg()
    patients, positives, negatives = training_triples(model.baskets)
    assert model.baskets[patients, positives].all()
    assert not model.baskets[patients, negatives].any()

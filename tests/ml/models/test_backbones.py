"""Each backbone, shown one visit at a time, against its paper's equations for one patient's whole history."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from ml.models import sequence
from ml.models.backbones import BACKBONES, raim, stagenet
from ml.models.backbones.backbone import LOOKBACK
from ml.tasks import Fold
from tests.ml.worlds import World, build, gradients, random_world

SIZE = 8


def plain_lstm(net, visits, gaps):
    whole = torch.nn.LSTM(SIZE, SIZE).double()
    whole.load_state_dict({f"{name}_l0": weights for name, weights in net.cell.state_dict().items()})
    return whole(visits)[0][-1]


def plain_dipole(net, visits, gaps):
    visits, onward = (visits + net.bias).relu(), [None]
    for visit in visits:
        onward.append(net.forwards(visit, onward[-1]))
    *earlier, now = torch.cat([torch.stack(onward[1:]), net.backwards(visits.flip(0))[0].flip(0)], dim=1)
    joint = torch.cat([net.query.weight, net.key.weight], dim=1)
    weights = [net.score((joint @ torch.cat([now, one])).tanh()).exp() for one in earlier]
    context = sum((weight / sum(weights) * one for weight, one in zip(weights, earlier, strict=True)), start=0 * now)
    return net.combine(torch.cat([context, now])).tanh()


def plain_retain(net, visits, gaps):
    g, h = (reader(visits.flip(0))[0].flip(0) for reader in (net.visit_reader, net.variable_reader))
    return net.visit_score(g)[:, 0].softmax(dim=0) @ (net.variable_score(h).tanh() * visits)


def plain_raim(net, visits, gaps):
    state = cell = torch.zeros(SIZE).double()
    for stop in range(len(visits)):
        window = visits[: stop + 1].flip(0)[: raim.WINDOW]
        alpha = (net.steps_by_state(state)[: len(window)] + window @ net.steps_by_content.weight[0]).tanh().softmax(0)
        beta = (net.channels_by_state(state) + window.T @ net.channels_by_content[: len(window)]).tanh().softmax(0)
        state, cell = net.cell(SIZE * (alpha.outer(beta) * window).sum(dim=0), (state, cell))
    return state


def plain_stagenet(net, visits, gaps):
    cell, levels = torch.zeros(SIZE).double(), stagenet.LEVELS
    outputs, changes = [cell] * stagenet.WINDOW, [0.0] * stagenet.WINDOW
    for visit, gap in zip(visits, gaps, strict=True):
        keep, write, f, i, o, news = net.gates(torch.cat([visit, outputs[-1], gap])).split([levels] * 2 + [SIZE] * 4)
        keep = keep.softmax(0).cumsum(0).repeat_interleave(SIZE // levels)
        write = (1 - write.softmax(0).cumsum(0) + write.softmax(0)).repeat_interleave(SIZE // levels)
        cell = keep * (write * f.sigmoid() + 1 - write) * cell + write * (keep * i.sigmoid() + 1 - keep) * news.tanh()
        outputs, changes = [*outputs[1:], o.sigmoid() * cell.tanh()], [*changes[1:], 1 - keep.mean().item()]
    weighted = torch.tensor(np.cumsum(changes)).softmax(0)[:, None] * torch.stack(outputs)
    return outputs[-1] + net.convolution(weighted.flip(0).flatten()) * net.calibration(weighted.mean(dim=0))


def plain_hitanet(net, visits, gaps):
    times = torch.cat([gaps, 0 * gaps[:1]]).cumsum(0)
    ages, tokens = times[-1] - times, torch.cat([visits, net.summary[None]])
    hidden = net.transformer(tokens + net.age_embedding(ages) + net.positions[: len(tokens)])
    local = net.local_score(hidden)[:, 0].softmax(0)
    by_age = (net.age_key(ages).relu() @ net.query(hidden[-1]).relu() / 8).softmax(0)
    share = net.mix(hidden[-1]).softmax(0)[0]
    return (share * local + (1 - share) * by_age) @ hidden


def stepwise(net, visits, gaps):
    """Each state and memory, from visits x patients x features."""
    memory = ()
    for visit, gap in zip(visits, gaps, strict=True):
        state, memory = net(visit, gap, memory)
        yield state, memory


@pytest.mark.parametrize("plain", [plain_lstm, plain_dipole, plain_retain, plain_raim, plain_stagenet, plain_hitanet])
@torch.no_grad()
def test_each_state_is_what_the_equations_give_for_the_visits_so_far(plain):
    torch.manual_seed(0)
    net = BACKBONES[plain.__name__.removeprefix("plain_")](SIZE).double()
    for weights in net.parameters():
        weights += torch.randn_like(weights) / 5  # some start as zeros
    visits, gaps = torch.randn(12, 2, SIZE).double(), torch.rand(12, 2, 1).double()
    for stop, (states, _) in enumerate(stepwise(net, visits, gaps), 1):
        assert_close(states[1], plain(net, visits[:stop, 1], gaps[:stop, 1]))


@pytest.mark.parametrize("name", BACKBONES)
@torch.no_grad()
def test_memory_stops_growing_in_a_long_history_at_any_size(name):
    steps = stepwise(BACKBONES[name](5), torch.randn(LOOKBACK + 2, 1, 5), torch.ones(LOOKBACK + 2, 1, 1))
    assert len({sum(part.numel() for part in memory) for _, memory in list(steps)[LOOKBACK - 1 :]}) == 1


@pytest.mark.parametrize("name", BACKBONES)
def test_time_matters_to_those_that_read_it_and_its_unit_to_none(name):
    cohort = random_world().people

    def states(gaps):
        model = build(name, World(replace(cohort, times=gaps.cumsum()), []), "paper", size=SIZE).eval()
        return model.states(np.arange(20), cohort.visit_counts)

    assert_close(states(cohort.gaps * 86_400), states(cohort.gaps))
    assert torch.equal(states(cohort.gaps**2), states(cohort.gaps)) != BACKBONES[name].reads_time
    assert states(cohort.gaps * 0).isfinite().all()


@pytest.mark.parametrize("name", BACKBONES)
def test_work_that_is_redone_to_save_memory_gives_the_same_gradients(name, monkeypatch):
    model = build(name, random_world(), "paper", size=SIZE).eval()
    kept = gradients(model, model.loss(model.task.patients(Fold.TRAIN)))
    assert all(gradient.any() for gradient in kept.values())
    monkeypatch.setattr(sequence, "_MOST_REREAD", 0)
    assert_close(gradients(model, model.loss(model.task.patients(Fold.TRAIN))), kept)

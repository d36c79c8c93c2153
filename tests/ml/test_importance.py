from dataclasses import replace

from ml.experiment import Experiment
from ml.importance import ALL, Study
from ml.trainer import fit
from tests.ml.studies.planted import QUICK_HAR, planted_world


def test_the_predicate_that_carries_the_signal_ranks_first_in_every_seed():
    world, noise = planted_world(informative=True), planted_world(informative=False, seed=1)
    others = [(one.replace("f", "g"), "NOISE", other.replace("f", "g"), back) for one, _, other, back in noise.messages]
    world, models = replace(world, messages=world.messages + others), []
    for seed in range(2):
        experiment = Experiment("har", preset="paper", seed=seed, device="cpu", changes=QUICK_HAR.changes)
        models.append(experiment.build(experiment.split(world), world))
        fit(models[-1])
    signal, chance = (effect for effect in Study(models).effects(edges=0) if effect.target == ALL)
    assert (signal.removed, signal.runs_agreeing) == (("ISA",), 2)
    assert signal.loss_rise > max(2 * chance.loss_rise, 0)
    assert signal.accuracy_fall > 0

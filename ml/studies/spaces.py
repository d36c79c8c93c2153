"""The settings that a search varies for each model, and their ranges."""

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from ml.experiment import Experiment
from ml.models.encoders import ENCODERS
from ml.models.sequence import BARE_MODELS

Space = dict[str, BaseDistribution]

_ANY: Space = {"learning_rate": FloatDistribution(3e-4, 3e-2, log=True)}
_NETWORK: Space = _ANY | {"dropout": FloatDistribution(0, 0.6), "size": CategoricalDistribution([32, 64, 128])}
_ENCODER: Space = _NETWORK | {"self_weight": FloatDistribution(0.3, 0.95)}
SPACES: dict[str, Space] = {
    **dict.fromkeys(BARE_MODELS, _NETWORK),
    **dict.fromkeys(ENCODERS, _ENCODER),
    "har": _ENCODER | {"heads": CategoricalDistribution([1, 2, 4])},
    "diffkg": _NETWORK
    | {"top_k": IntDistribution(2, 32, log=True), "contrast_weight": FloatDistribution(1e-3, 0.3, log=True)},
    **dict.fromkeys(["kgcn", "kgat", "kgin"], _ANY | {"weight_decay": FloatDistribution(1e-6, 0.1, log=True)}),
    **dict.fromkeys(["multivae", "cdae"], _NETWORK | {"dropout": FloatDistribution(0.2, 0.8)}),
    "diffrec": _ANY | {"size": CategoricalDistribution([100, 200, 1000]), "steps": IntDistribution(2, 20, log=True)},
    "ease": {"strength": FloatDistribution(1, 10_000, log=True)},
    "logistic": {
        "learning_rate": FloatDistribution(3e-3, 0.1, log=True),
        "weight_decay": FloatDistribution(0.1, 30, log=True),
    },
    "frequency": {},
    "history": {},
}


def space_of(experiment: Experiment) -> Space:
    """Without the settings that the user has fixed. A model that is not listed has its learning rate searched."""
    space = SPACES.get(experiment.model, _ANY)
    return {name: values for name, values in space.items() if name not in experiment.changes}

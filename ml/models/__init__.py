"""The models, by the names that `kg train` takes."""

from ml.models.diffkg.medication import MedicationDiffKg
from ml.models.encoders import ENCODERS
from ml.models.frequency import Frequency
from ml.models.history import History
from ml.models.logistic import Logistic
from ml.models.model import Model
from ml.models.recommenders import RECOMMENDERS
from ml.models.sequence import BARE_MODELS

BASELINES: dict[str, type[Model]] = {"frequency": Frequency, "history": History, "logistic": Logistic}
MODELS: dict[str, dict[str, type[Model]]] = {}
"""By name, then by task. A model's first task is its default."""


def register(name: str, kind: type[Model]) -> None:
    """Make a model trainable under this name, for the tasks that it declares."""
    MODELS.setdefault(name, {}).update(dict.fromkeys(kind.tasks, kind))


for _family in (ENCODERS, BARE_MODELS, {"diffkg": MedicationDiffKg}, RECOMMENDERS, BASELINES):
    for _name, _kind in _family.items():
        register(_name, _kind)

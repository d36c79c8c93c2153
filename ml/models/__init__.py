"""The models, by the names that `kg train` takes."""

from ml.models.diffkg import DiffKg
from ml.models.frequency import Frequency
from ml.models.har import Har
from ml.models.model import Model
from ml.models.sequence import SequenceModel

MODELS: dict[str, type[Model]] = {"har": Har, "diffkg": DiffKg, "lstm": SequenceModel, "frequency": Frequency}

"""Top-N models."""

from ml.models.diffkg import DiffKg
from ml.models.model import Model

RECOMMENDERS: dict[str, type[Model]] = {"diffkg": DiffKg}

"""Next-visit models that read the knowledge graph."""

from ml.models.har import Har
from ml.models.model import Model

ENCODERS: dict[str, type[Model]] = {"har": Har}

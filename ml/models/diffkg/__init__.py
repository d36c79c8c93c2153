"""DiffKG: Jiang et al., "DiffKG: Knowledge Graph Diffusion Model for Recommendation", applied to patients' codes."""

from ml.models.diffkg.base import DenoisingModel
from ml.models.diffkg.model import DiffKg
from ml.models.diffkg.settings import DiffKgSettings, GraphSettings

__all__ = ["DenoisingModel", "DiffKg", "DiffKgSettings", "GraphSettings"]

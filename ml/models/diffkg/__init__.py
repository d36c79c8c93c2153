"""DiffKG: Jiang et al., "DiffKG: Knowledge Graph Diffusion Model for Recommendation", applied to patients' codes."""

from ml.models.diffkg.model import DiffKg
from ml.models.diffkg.settings import DiffKgSettings

__all__ = ["DiffKg", "DiffKgSettings"]

"""HAR's settings."""

from dataclasses import dataclass
from typing import Literal

from ml.models.graph import LayeredSettings
from ml.models.model import added
from ml.ranges import Count, Positive

Ablation = Literal["none", "relation-only", "node-only", "no-state"]


@dataclass(frozen=True, kw_only=True)
class HarSettings(LayeredSettings):
    hops: Count = 1
    heads: Count = 4
    sharpness: Positive = 0.03
    """Scales w_r and w_n. At 1, with our size and learning rate, attention soon freezes on arbitrary edges."""
    ablation: Ablation = added("none", formerly="none")
    """The paper's HAR-R, HAR-N and HAR-no-state."""

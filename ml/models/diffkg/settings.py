"""DiffKG's settings: ours, and the published ones."""

from dataclasses import dataclass

from ml.knowledge import Reach
from ml.models.model import Settings


@dataclass(frozen=True, kw_only=True)
class DiffKgSettings(Settings):
    epochs: int = 50
    patience: int = 3
    batch: int = 8192
    """Pairs of a patient and one of their codes."""
    size: int = 64
    dropout: float = 0.2
    weight_decay: float = 1e-6
    contrast_weight: float = 0.01
    temperature: float = 0.5
    contrast_pool: int | None = 512
    """Contrast this many of a batch's patients, and of its items, with each other. None: each of them with all."""
    fan_out: int = 32
    most_concepts: int = 4096
    """Beside the items. The denoiser has an input and an output for each."""
    denoiser_size: int = 256
    denoiser_batch: int = 16
    steps: int = 5
    least_noise: float = 0.001
    """The published schedule starts so near zero that one step takes three quarters of the ELBO's weight."""
    most_noise: float = 0.002
    ckgc_weight: float = 0.1
    ckgc_averages: bool = True
    """Average an item's patients. The slides sum them, which grows with the cohort until it drowns the ELBO."""
    top_k: int = 10
    edge_keep: float = 0.5
    """The share of the denoised graph that an epoch trains on."""

    @property
    def reach(self) -> Reach:
        return Reach(1, self.fan_out)


PAPER = DiffKgSettings(
    epochs=50,
    patience=10,
    batch=1024,
    learning_rate=0.001,
    size=64,
    dropout=0.2,
    weight_decay=1e-7,
    contrast_weight=0.1,
    temperature=0.1,
    contrast_pool=None,
    denoiser_size=1000,
    denoiser_batch=4096,
    steps=60,
    least_noise=0.1 * 0.0001,
    most_noise=0.1 * 0.02,
    ckgc_weight=0.5,
    ckgc_averages=False,
    top_k=1,
    edge_keep=0.5,
)

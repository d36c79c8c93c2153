"""DiffKG's settings: ours, and the published ones."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Interval

from ml.errors import RunError
from ml.knowledge import Reach
from ml.models.model import Settings, added
from ml.ranges import Count, Positive, Share, Weight
from ml.starts import Start

Schedule = Literal["linear", "cosine", "exponential"]
Variance = Annotated[float, Interval(gt=0, lt=1)]


@dataclass(frozen=True, kw_only=True)
class ItemGraphSettings(Settings):
    fan_out: Count | None = 32
    most_concepts: Annotated[int, Ge(0)] = 4096
    """Beside the items, those with the most edges."""
    code_edges: Annotated[int, Ge(0)] = added(0, formerly=0)
    """Join each code to so many that it occurs with, and each drug to so many that it interacts with."""

    @property
    def reach(self) -> Reach:
        return Reach(1, self.fan_out, with_context=True)


@dataclass(frozen=True, kw_only=True)
class GraphSettings(ItemGraphSettings):
    size: Count = 64
    start: Start = added("random", formerly="random")
    dropout: Share = 0.2
    denoise: bool = added(True, formerly=True)
    """Otherwise there is no diffusion, and the task reads the graph as it was given."""
    denoiser_size: Count = 256
    denoiser_batch: Count = 16
    steps: Count = 5
    reverse_steps: Count | None = added(None, formerly=None)
    """Visit only so many steps on the way back."""
    schedule: Schedule = added("linear", formerly="linear")
    """How the noise's variance grows from the least to the most."""
    least_noise: Variance = 0.001
    """The published schedule starts so near zero that one step takes three quarters of the ELBO's weight."""
    most_noise: Variance = 0.002
    ckgc_weight: Share = 0.1
    ckgc_averages: bool = True
    """Average an item's patients. The slides sum them, which grows with the cohort until it drowns the ELBO."""
    top_k: Count = 10
    edge_keep: Share = 0.5
    """The share of the denoised graph that an epoch trains on."""
    original_neighbours: Count | None = added(10, formerly=None)
    """The contrast's view of the original graph has so many of each item's edges, drawn for each epoch."""
    contrast_weight: Weight = 0.01
    temperature: Annotated[float, Ge(0.02)] = 0.5
    contrast_pool: Count | None = 512
    """Contrast this many of a batch's patients, and of its items, with each other. None: each of them with all."""

    def __post_init__(self) -> None:
        if self.least_noise > self.most_noise:
            raise RunError(f"least_noise, {self.least_noise}, is above most_noise, {self.most_noise}. Change either.")


@dataclass(frozen=True, kw_only=True)
class DiffKgSettings(GraphSettings):
    collaborative: Literal["reranker", "mf", "lightgcn", "sgl"] = added("reranker", formerly="lightgcn")
    """What learns from the patients. All but the reranker learn an embedding for each, by BPR."""
    epochs: Count = 20
    patience: Count = 3
    batch: Count = 4096
    """Pairs of a patient and one of their codes."""
    learning_rate: Positive = 0.008
    decay: Weight = added(0.15, formerly=0.0)
    averaging: bool = added(True, formerly=False)
    code_edges: Annotated[int, Ge(0)] = added(8, formerly=0)
    weight_decay: Weight = 1e-6
    """lambda_2, beside BPR."""
    candidates: Count = added(64, formerly=64)
    """The reranker looks closely at so many codes a patient."""
    paired_codes: Count = added(2048, formerly=2048)
    """The reranker keeps statistics on each pair of so many codes, the commonest. Only these can be candidates."""


PAPER = DiffKgSettings(
    collaborative="lightgcn",
    decay=0.0,
    averaging=False,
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

"""DiffRec: Wang et al., "Diffusion Recommender Model"."""

from collections.abc import Iterator
from dataclasses import dataclass

from torch import Tensor

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.models.diffkg.diffusion import Diffusion, noise_levels
from ml.models.diffkg.settings import Variance
from ml.models.recommenders.autoencoder import Autoencoder, AutoencoderSettings
from ml.ranges import Count
from ml.tasks import TopN


@dataclass(frozen=True, kw_only=True)
class DiffRecSettings(AutoencoderSettings):
    steps: Count = 5
    least_noise: Variance = 0.0001
    most_noise: Variance = 0.0002


class DiffRec(Autoencoder):
    """DiffKG's diffusion, which is this paper's, on patients' rows. To score, a row goes down the reverse chain."""

    presets = dict.fromkeys(["default", "paper"], DiffRecSettings())

    def __init__(self, task: TopN, knowledge: Knowledge, settings: DiffRecSettings) -> None:
        super().__init__(task, knowledge, settings)
        levels = noise_levels("linear", settings.steps, *sorted([settings.least_noise, settings.most_noise]))
        self.diffusion = Diffusion(len(task.readable), settings.size, levels)

    def loss(self, patients: Indices) -> Tensor:
        return self.diffusion.elbo(self.dense(patients))[0]

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        return (rows[:, : len(self.task.vocabulary)] for rows in self.diffusion.reverse(map(self.dense, batches)))

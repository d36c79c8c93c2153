"""Mult-VAE: Liang et al., "Variational Autoencoders for Collaborative Filtering"."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ml.arrays import Indices, row_means
from ml.knowledge import Knowledge
from ml.models.recommenders.autoencoder import Autoencoder, AutoencoderSettings
from ml.models.sparse import weighted_sums
from ml.ranges import Count, Share, Weight
from ml.tasks import TopN


@dataclass(frozen=True, kw_only=True)
class MultiVaeSettings(AutoencoderSettings):
    hidden: Count = 600
    dropout: Share = 0.5
    beta: Weight = 0.2
    annealing_steps: Count = 200
    """The weight of the KL term grows to beta over so many."""


class MultiVae(Autoencoder):
    """The row, at unit length, is encoded to a Gaussian. A draw from it is decoded to a multinomial over codes."""

    presets = dict.fromkeys(["default", "paper"], MultiVaeSettings())
    settings: MultiVaeSettings

    def __init__(self, task: TopN, knowledge: Knowledge, settings: MultiVaeSettings) -> None:
        super().__init__(task, knowledge, settings)
        codes, hidden = len(task.readable), settings.hidden
        self.codes = nn.Parameter(nn.init.xavier_normal_(torch.empty(codes, hidden)))
        self.bias, self.encode = nn.Parameter(torch.zeros(hidden)), nn.Linear(hidden, 2 * settings.size)
        self.decode = nn.Sequential(nn.Linear(settings.size, hidden), nn.Tanh(), nn.Linear(hidden, codes))
        self._unit_rows = row_means(task.known).sqrt()

    def posterior(self, patients: Indices) -> tuple[Tensor, ...]:
        """Its mean, and the logarithm of its variance."""
        read = weighted_sums(self.thinned(self._unit_rows[patients], self.settings.dropout), self.codes)
        return tuple(self.encode((read + self.bias).tanh()).chunk(2, dim=1))

    def loss(self, patients: Indices) -> Tensor:
        mean, log_variance = self.posterior(patients)
        logits: Tensor = self.decode(mean + (log_variance / 2).exp() * torch.randn_like(mean))
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        beta = self.settings.beta * min((self.steps_taken + 1) / self.settings.annealing_steps, 1)
        return (beta * divergence - (logits.log_softmax(dim=1) * self.dense(patients)).sum()) / len(patients)

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        return (self.decode(self.posterior(patients)[0])[:, : len(self.task.vocabulary)] for patients in batches)

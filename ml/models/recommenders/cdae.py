"""CDAE: Wu et al., "Collaborative Denoising Auto-Encoders for Top-N Recommender Systems"."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.models.recommenders.autoencoder import Autoencoder, AutoencoderSettings
from ml.models.sparse import on_device, weighted_sums
from ml.ranges import Count, Positive, Share, Weight
from ml.tasks import TopN


@dataclass(frozen=True, kw_only=True)
class CdaeSettings(AutoencoderSettings):
    learning_rate: Positive = 0.01
    decay: Weight = 0.3
    averaging: bool = True
    size: Count = 64
    dropout: Share = 0.5
    weight_decay: Weight = 1.0
    """Of a patient's own node, which could otherwise learn the row by heart."""


class Cdae(Autoencoder):
    """logits = W' sigmoid(W x + v_p + b) + b', for a corrupted row x, under the logistic loss over all codes."""

    presets = dict.fromkeys(["default", "paper"], CdaeSettings())
    settings: CdaeSettings

    def __init__(self, task: TopN, knowledge: Knowledge, settings: CdaeSettings) -> None:
        super().__init__(task, knowledge, settings)
        patients, codes = task.known.shape
        self.codes = nn.Parameter(0.1 * torch.randn(codes, settings.size))
        self.patients = nn.Parameter(torch.zeros(patients, settings.size))
        self.bias, self.decode = nn.Parameter(torch.zeros(settings.size)), nn.Linear(settings.size, codes)
        self.decode.bias.data = torch.logit(on_device((task.known.sum(axis=0) + 0.5) / (patients + 1), self.bias))

    @property
    def scores_new_patients(self) -> bool:
        return False

    def logits(self, patients: Indices) -> Tensor:
        read = weighted_sums(self.thinned(self.task.known[patients], self.settings.dropout), self.codes)
        logits: Tensor = self.decode((read + self._own(patients) + self.bias).sigmoid())
        return logits

    def loss(self, patients: Indices) -> Tensor:
        errors = functional.binary_cross_entropy_with_logits(
            self.logits(patients), self.dense(patients), reduction="sum"
        )
        return (errors + self.settings.weight_decay / 2 * self._own(patients).square().sum()) / len(patients)

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        return (self.logits(patients)[:, : len(self.task.vocabulary)] for patients in batches)

    def _own(self, patients: Indices) -> Tensor:
        return functional.embedding(on_device(patients, self.bias), self.patients, sparse=True)

"""Logistic regression, one for each code."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.models.model import Model, Settings, Shares, averaged, shuffled_batches
from ml.models.sparse import dense, on_device, weighted_sums
from ml.ranges import Count, Positive, Weight
from ml.tasks import VisitTask


@dataclass(frozen=True, kw_only=True)
class LogisticSettings(Settings):
    batch: Count = 512
    learning_rate: Positive = 0.02
    patience: Count = 3
    weight_decay: Weight = 1.0
    """The precision of a Gaussian prior on each weight."""
    most_inputs: Count = 2000


class Logistic(Model):
    """Reads the commonest of the latest codes and of the patient's history, and always the label's own past."""

    tasks = ("diagnosis", "medication")
    presets = {"default": LogisticSettings()}
    task: VisitTask
    settings: LogisticSettings
    columns: Tensor

    def __init__(self, task: VisitTask, knowledge: Knowledge, settings: LogisticSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.own = [past[:, task.vocabulary] for past in (task.latest, task.history)]
        self.inputs = sparse.hstack([task.latest[:, task.readable], self.own[1]], "csr")
        self.targets, self.cases = task.labels[:, task.vocabulary], task.training_cases
        uses = self.inputs[self.cases].sum(axis=0)
        self.register_buffer("columns", torch.from_numpy(np.argsort(-uses, kind="stable")[: settings.most_inputs]))
        self.weights = nn.Parameter(torch.zeros(len(self.columns), len(task.vocabulary)))
        self.repeats = nn.Parameter(torch.ones(len(self.own)))
        self.bias = nn.Parameter(torch.logit(on_device(task.base_rates, self.weights)))

    @cached_property
    def _read(self) -> sparse.csr_array:
        return self.inputs[:, self.columns.numpy(force=True)]

    def logits(self, cases: Indices) -> Tensor:
        own = torch.stack([dense(past[cases], self.bias) for past in self.own], dim=2)
        return weighted_sums(self._read[cases], self.weights) + own @ self.repeats + self.bias

    def losses(self) -> Iterator[Shares]:
        for batch in shuffled_batches(len(self.cases), self.settings.batch):
            yield averaged(self.cases[batch], self.loss)

    def loss(self, cases: Indices) -> Tensor:
        truth = dense(self.targets[cases], self.bias)
        errors = functional.binary_cross_entropy_with_logits(self.logits(cases), truth, reduction="sum")
        prior = self.settings.weight_decay / 2 * self.weights.square().sum()
        return errors / len(cases) + prior / len(self.cases)

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        return (self.logits(self.task.cases(patients)).sigmoid() for patients in batches)

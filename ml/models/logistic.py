"""Logistic regression, one for each code."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.models.model import Model, Settings, shuffled_batches
from ml.models.sparse import on_device, weighted_sums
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

    def logits(self, cases: Indices) -> Tensor:
        own = on_device(np.stack([past[cases].toarray() for past in self.own], axis=2), self.bias)
        inputs = self.inputs[cases][:, self.columns.numpy(force=True)]
        return weighted_sums(inputs, self.weights) + own @ self.repeats + self.bias

    def losses(self) -> Iterator[Tensor]:
        for batch in shuffled_batches(len(self.cases), self.settings.batch):
            truth = on_device(self.targets[self.cases[batch]].toarray(), self.bias)
            errors = functional.binary_cross_entropy_with_logits(self.logits(self.cases[batch]), truth, reduction="sum")
            prior = self.settings.weight_decay / 2 * self.weights.square().sum()
            yield errors / len(batch) + prior / len(self.cases)

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        return (self.logits(self.task.cases(patients)).sigmoid() for patients in batches)

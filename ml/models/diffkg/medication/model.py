"""A few small prescribers that share the denoised graph, and average their probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.models.diffkg.base import DenoisingModel
from ml.models.diffkg.medication.charts import Charts
from ml.models.diffkg.medication.prescriber import Prescriber
from ml.models.diffkg.settings import GraphSettings
from ml.models.model import Shares, averaged, batch_size, shuffled_batches
from ml.models.sparse import dense
from ml.ranges import Count, Positive, Share, Weight
from ml.tasks import Medication


@dataclass(frozen=True, kw_only=True)
class MedicationSettings(GraphSettings):
    epochs: Count = 50
    patience: Count = 2
    batch: Count = 512
    """Visits."""
    learning_rate: Positive = 0.006
    decay: Weight = 0.2
    averaging: bool = True
    members: Count = 3
    hidden: Count = 128
    hidden_dropout: Share = 0.3
    graph_weight: Weight = 0.2
    """Of the graph's embedding of a code, beside a member's own."""


class MedicationDiffKg(DenoisingModel):
    tasks = ("medication",)
    presets = {"default": MedicationSettings()}
    task: Medication
    settings: MedicationSettings

    def __init__(self, task: Medication, knowledge: Knowledge, settings: MedicationSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.members = nn.ModuleList(
            Prescriber(task, settings.size, settings.hidden, settings.hidden_dropout) for _ in range(settings.members)
        )

    @cached_property
    def charts(self) -> Charts:
        return Charts.of(self.task)

    @cached_property
    def training_charts(self) -> Charts:
        return Charts.to_train_on(self.task)

    def logits(self, charts: Charts, embeddings: Tensor) -> list[Tensor]:
        return [member(charts, self.settings.graph_weight * embeddings) for member in self.members]

    def task_losses(self) -> Iterator[Shares]:
        count = len(self.training_charts)
        for visits in shuffled_batches(count, batch_size(self.settings.batch, count, fewest_steps=32, least=8)):
            yield averaged(visits, self.loss)

    def loss(self, visits: Indices) -> Tensor:
        charts, embeddings = self.training_charts[visits], self.code_embeddings()
        truth = dense(charts.labels, embeddings)
        errors = sum(
            functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum")
            for logits in self.logits(charts, embeddings)
        )
        return errors / len(visits) / len(self.members) + self.code_contrast(embeddings)

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        embeddings = self.code_embeddings()
        for patients in batches:
            yield torch.stack(self.logits(self.charts[self.task.cases(patients)], embeddings)).sigmoid().mean(dim=0)

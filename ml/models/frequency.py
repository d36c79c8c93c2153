"""The baseline that every run is reported beside."""

from collections.abc import Iterator
from typing import ClassVar

import torch
from torch import Tensor

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.models.model import Model, Settings
from ml.tasks import Task


class Frequency(Model):
    """Ranks codes by the share of training cases that have them, the same for everyone."""

    tasks: ClassVar[tuple[str, ...]] = ("diagnosis", "medication", "topn")
    presets = {"default": Settings()}
    shares: Tensor

    def __init__(self, task: Task, knowledge: Knowledge, settings: Settings) -> None:
        super().__init__(task, knowledge, settings)
        counts = torch.from_numpy(task.training_counts[task.vocabulary])
        self.register_buffer("shares", counts / max(len(task.training_cases), 1))

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        return (self.shares.expand(len(self.task.cases(patients)), -1) for patients in batches)

"""What the trainer asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from ml.arrays import Indices, chunks
from ml.knowledge import Knowledge, Reach
from ml.tasks import Task


@dataclass(frozen=True, kw_only=True)
class Settings:
    epochs: int = 100
    """At most."""
    patience: int = 5
    """Training stops after this many epochs without a better validation score."""
    batch: int = 128
    """Patients, unless a model says otherwise."""
    learning_rate: float = 0.003

    @property
    def reach(self) -> Reach | None:
        """None for a model that reads no knowledge."""
        return None


class Model(nn.Module, ABC):
    """A model is bound to its task's data. Its `state_dict` holds all that it has learned, and none of that data."""

    tasks: ClassVar[tuple[str, ...]]
    """The first is the default."""
    presets: ClassVar[Mapping[str, Settings]]

    def __init__(self, task: Task, knowledge: Knowledge, settings: Any) -> None:
        super().__init__()
        self.task = task
        self.knowledge = knowledge
        self.settings = settings

    @property
    def edges_used(self) -> int:
        return int(self.knowledge.graph.num_edges)

    def losses(self) -> Iterator[Tensor]:
        """One epoch. The trainer takes an optimiser step after each loss, before it asks for the next."""
        yield from ()

    @abstractmethod
    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        """For each batch of patients, their cases x the vocabulary. A higher score ranks earlier."""


def shuffled_batches(count: int, size: int) -> list[Indices]:
    """Drawn from torch's generator, so that one seed fixes the whole run."""
    return chunks(torch.randperm(count).numpy(), size)

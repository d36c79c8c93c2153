"""What the trainer asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ml.arrays import Indices, chunks
from ml.knowledge import Knowledge, Reach
from ml.ranges import Count, Positive, Weight
from ml.tasks import Task, VisitTask


class Shares(NamedTuple):
    """A batch's loss that can be worked out in parts: by several processes, or one after another to save memory."""

    size: int
    of: Callable[[Indices], Tensor]
    """From some places in the batch to their share of its loss."""

    def whole(self) -> Tensor:
        return self.of(np.arange(self.size))


def averaged(batch: Indices, mean_loss: Callable[[Indices], Tensor]) -> Shares:
    return Shares(len(batch), lambda part: len(part) / len(batch) * mean_loss(batch[part]))


def added[T](default: T, *, formerly: T) -> T:
    """A setting that is younger than some stored runs, with the value that gives those runs their behaviour."""
    return field(default=default, metadata={"formerly": formerly})


@dataclass(frozen=True, kw_only=True)
class Settings:
    epochs: Count = 100
    """At most."""
    patience: Count = 5
    """Training stops after this many epochs without a better validation score."""
    batch: Count = 128
    """Patients, unless a model says otherwise."""
    learning_rate: Positive = 0.003
    decay: Weight = added(0.0, formerly=0.0)
    """AdamW's, of every matrix."""
    averaging: bool = added(False, formerly=False)
    """Validate and keep a running average of the weights."""
    epsilon: Positive = added(1e-8, formerly=1e-8)
    """Adam's. A large one keeps a code that is seldom seen from taking full steps."""

    @property
    def reach(self) -> Reach | None:
        """None for a model that reads no knowledge."""
        return None


class Model(nn.Module, ABC):
    """A model is bound to its task's data. Its `state_dict` holds all that it has learned, and none of that data."""

    tasks: ClassVar[tuple[str, ...]]
    """The first is the default."""
    presets: ClassVar[Mapping[str, Settings]]
    threshold: ClassVar[float | None] = None
    """The score above which a drug is chosen, for a model whose scores are not probabilities."""

    def __init__(self, task: Task, knowledge: Knowledge, settings: Any) -> None:
        super().__init__()
        self.task = task
        self.knowledge = knowledge
        self.settings = settings
        self.steps_taken = 0
        """By the optimiser. The trainer counts them."""

    @classmethod
    def prepare(cls, task: Task, knowledge: Knowledge, settings: Any) -> Knowledge:
        """Called once before training, for a model that adds to its graph. The run folder keeps the result."""
        return knowledge

    @property
    def scores_new_patients(self) -> bool:
        """If so, a saved model can be bound to other patients, with no training fold among them."""
        return True

    @property
    def gives_probabilities(self) -> bool:
        return isinstance(self.task, VisitTask)

    @property
    def watched(self) -> str:
        """The validation metric that picks the best epoch."""
        return self.task.watched

    @property
    def edges_used(self) -> int:
        return int(self.knowledge.graph.num_edges)

    @property
    def notes(self) -> list[str]:
        """What the run's report should say of it."""
        return []

    def scoring_parameters(self) -> Iterator[nn.Parameter]:
        """Those that `scores` reads. No others are worth averaging."""
        return self.parameters()

    def start_from(self, starts: np.ndarray) -> None:
        """Of a model whose settings have `start`: take these as its readable codes' first embeddings."""
        raise NotImplementedError

    def solve(self, validation: Callable[[], float]) -> None:
        """Fit what has a closed form, once before any epoch. `validation` gives the watched metric as things stand."""

    def losses(self) -> Iterator[Shares | Tensor]:
        """One epoch. The trainer takes an optimiser step after each loss, before it asks for the next.

        Nothing but the `state_dict` may carry over to the next epoch, or a resumed run would differ.
        """
        yield from ()

    @abstractmethod
    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        """For each batch of patients, their cases x the vocabulary. A higher score ranks earlier."""


def batch_size(most: int, count: int, fewest_steps: int, least: int) -> int:
    """A small cohort gets smaller batches, since weight decay, averaging and patience count in steps."""
    return min(most, max(count // fewest_steps, least))


def shuffled_batches(count: int, size: int) -> list[Indices]:
    """Drawn from torch's generator, so that one seed fixes the whole run."""
    return chunks(torch.randperm(count).numpy(), size)

"""EASE: Steck, "Embarrassingly Shallow Autoencoders for Sparse Data"."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.models.model import Model, Settings
from ml.models.ridge import commonest, leave_own_out
from ml.models.sparse import on_device, weighted_sums
from ml.ranges import Count, Positive
from ml.tasks import TopN

_STRENGTHS = [2.0**power for power in range(-1, 15)]


@dataclass(frozen=True, kw_only=True)
class EaseSettings(Settings):
    batch: Count = 512
    strength: Positive | None = None
    """lambda. None: the power of two that does best on validation."""
    paired_codes: Count = 8192
    """The commonest so many codes are read and predicted. The others score zero."""


class Ease(Model):
    """score = x B, where B is a ridge regression of each code on all the others."""

    tasks = ("topn",)
    presets = dict.fromkeys(["default", "paper"], EaseSettings())
    task: TopN
    settings: EaseSettings
    columns: Tensor
    weights: Tensor
    strength: Tensor

    def __init__(self, task: TopN, knowledge: Knowledge, settings: EaseSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.register_buffer("columns", torch.from_numpy(commonest(task.known, settings.paired_codes)))
        self.register_buffer("weights", torch.zeros(len(self.columns), len(self.columns)))
        self.register_buffer("strength", torch.zeros(()))

    @property
    def notes(self) -> list[str]:
        notes = [] if self.settings.strength else [f"Validation chose lambda = {self.strength.item():g}."]
        if left_out := len(self.task.readable) - len(self.columns):
            notes.append(f"The {left_out:,} rarest codes are neither read nor predicted (--set paired_codes=N).")
        return notes

    def solve(self, validation: Callable[[], float]) -> None:
        known = self.task.known[:, self.columns.numpy(force=True)]
        gram = on_device((known.T @ known).toarray(), self.weights)

        def use(strength: float) -> None:
            self.weights = leave_own_out(gram, strength)
            self.strength.fill_(strength)

        def tried(strength: float) -> float:
            use(strength)
            return validation()

        use(self.settings.strength or _peak(cache(tried)))

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        for patients in batches:
            found = weighted_sums(self.task.known[patients][:, self.columns.numpy(force=True)], self.weights)
            scores = found.new_zeros(len(patients), len(self.task.readable)).index_copy_(1, self.columns, found)
            yield scores[:, : len(self.task.vocabulary)]


def _peak(score: Callable[[float], float]) -> float:
    """The best of every third strength, and then the best near that one."""
    rough = _STRENGTHS.index(max(_STRENGTHS[1::3], key=score))
    return max(_STRENGTHS[max(rough - 2, 0) : rough + 3], key=score)

"""A running average of a model's weights, which is steadier than any one step's."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

_RECENCY = 6
"""Step t enters with the weight 6 / (t + 5), so about the last sixth of training counts, on a cohort of any size."""


class Average:
    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self._live = [parameter.detach() for parameter in parameters]
        self.means = [weights.clone() for weights in self._live]

    def update(self, earlier_steps: int) -> None:
        if self._live:
            torch._foreach_lerp_(self.means, self._live, _RECENCY / (earlier_steps + _RECENCY))

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """The model holds the average for a while, and then its own weights again."""
        self._swap()
        yield
        self._swap()

    def _swap(self) -> None:
        for weights, mean in zip(self._live, self.means, strict=True):
            own = weights.clone()
            weights.copy_(mean)
            mean.copy_(own)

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
        self._means = [weights.clone() for weights in self._live]
        self._steps = 0

    def update(self) -> None:
        if self._live:
            torch._foreach_lerp_(self._means, self._live, _RECENCY / (self._steps + _RECENCY))
        self._steps += 1

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """The model holds the average for a while, and then its own weights again."""
        own = [weights.clone() for weights in self._live]
        self._set(self._means)
        yield
        self._set(own)

    def _set(self, values: list[Tensor]) -> None:
        for weights, value in zip(self._live, values, strict=True):
            weights.copy_(value)

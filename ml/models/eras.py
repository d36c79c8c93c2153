"""What is prescribed and coded changes over the years, so a model may read when a visit took place."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from ml.arrays import Indices
from ml.models.sparse import on_device

_KNOTS = 16
_HIDDEN_SHARE = 0.1


class Eras(nn.Module):
    """A learned vector at each quantile of the training times, and straight lines between them.

    Later times get the last vector. A time further from the training times than their own span is taken to be on
    another clock, and gets zeros. Training hides some times, so that the model does well without one.
    """

    knots: Tensor

    def __init__(self, training_times: np.ndarray, size: int) -> None:
        super().__init__()
        quantiles = np.linspace(0, 1, _KNOTS)
        knots = np.quantile(training_times, quantiles, method="nearest") if len(training_times) else quantiles
        self.register_buffer("knots", torch.from_numpy(knots))
        self.vectors = nn.Parameter(torch.zeros(_KNOTS, size))

    def forward(self, times: np.ndarray) -> Tensor:
        return on_device(self.shares(times), self.vectors) @ self.vectors

    def shares(self, times: np.ndarray) -> np.ndarray:
        """times x knots: how much of each vector a time gets."""
        knots, firsts = self._distinct_knots
        places = np.interp(times, knots, np.arange(len(knots)))
        weights = np.maximum(1 - np.abs(places[:, None] - np.arange(len(knots))), 0)
        first, last = float(knots[0]), float(knots[-1])
        is_known = abs(times - times.clip(first, last)) <= last - first
        if self.training:
            is_known &= torch.rand(len(times)).numpy() >= _HIDDEN_SHARE
        return np.asarray(weights * is_known[:, None] @ np.eye(_KNOTS)[firsts])

    @cached_property
    def _distinct_knots(self) -> tuple[np.ndarray, Indices]:
        return np.unique(self.knots.numpy(force=True), return_index=True)

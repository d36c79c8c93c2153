"""What a next-visit model asks of a backbone."""

from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor, nn

Memory = tuple[Tensor, ...]
"""What a backbone carries between visits. Every tensor has a row for each patient; it is empty at the first visit."""

LOOKBACK = 50
"""A backbone that rereads the history at every visit reads so many visits, as HiTANet's authors do."""


class Backbone(nn.Module, ABC):
    """It is shown one visit at a time, so no state can depend on a later one."""

    reads_time: ClassVar[bool] = False

    def __init__(self, size: int) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, visits: Tensor, gaps: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        """From patients x size to their states, of the same shape.

        `gaps` is patients x 1: the time since the previous visit, in mean training gaps, for one that `reads_time`.
        """


def remember(newest: Tensor, earlier: Tensor | None, most: int = LOOKBACK) -> Tensor:
    """patients x visits x features, newest first."""
    return newest[:, None] if earlier is None else torch.cat([newest[:, None], earlier[:, : most - 1]], dim=1)

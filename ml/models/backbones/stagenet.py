"""Gao et al., StageNet: Stage-Aware Neural Networks for Health Risk Prediction, 2020."""

import math

import torch
from torch import Tensor, nn

from ml.models.backbones.backbone import Backbone, Memory, remember

LEVELS = 4
WINDOW = 10
SQUEEZE = 6


class StageNet(Backbone):
    """A stage-aware LSTM, then a stage-adaptive convolution over its latest outputs.

    The cell is in levels, from short-lived to lasting. Two master gates, which see the time since the last visit, say
    from which level up history is kept and up to which the visit is written. The share of history that is let go is
    the change of stage.
    """

    reads_time = True

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.levels = math.gcd(size, LEVELS)
        self.gates = nn.Linear(2 * size + 1, 2 * self.levels + 4 * size)
        self.convolution = nn.Linear(WINDOW * size, size)
        narrow = math.ceil(size / SQUEEZE)
        self.calibration = nn.Sequential(nn.Linear(size, narrow), nn.ReLU(), nn.Linear(narrow, size), nn.Sigmoid())

    def forward(self, visits: Tensor, gaps: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        patients, size = visits.shape
        cell, outputs, changes = memory or (
            visits.new_zeros(patients, self.levels, size // self.levels),
            visits.new_zeros(patients, WINDOW, size),
            visits.new_zeros(patients, WINDOW, 1),
        )
        output, cell, change = self._recur(torch.cat([visits, outputs[:, 0], gaps], dim=1), cell)
        outputs, changes = remember(output, outputs, WINDOW), remember(change, changes, WINDOW)
        weighted = outputs * _sums_from_last(changes).softmax(dim=1)
        patterns = self.convolution(weighted.flatten(1)) * self.calibration(weighted.mean(dim=1))
        return output + patterns, (cell, outputs, changes)

    def _recur(self, inputs: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The output, the new cell and the change of stage."""
        masters, gates = self.gates(inputs).tensor_split([2 * self.levels], dim=1)
        keep, write = masters.unflatten(1, (2, self.levels, 1)).softmax(dim=2).unbind(dim=1)
        keep, write = keep.cumsum(dim=1), _sums_from_last(write)
        forget, admit, show, news = gates.unflatten(1, (4, self.levels, -1)).unbind(dim=1)
        both, news = keep * write, news.tanh()
        cell = both * (forget.sigmoid() * cell + admit.sigmoid() * news) + (keep - both) * cell + (write - both) * news
        return (show.sigmoid() * cell.tanh()).flatten(1), cell, 1 - keep.mean(dim=1)


def _sums_from_last(values: Tensor) -> Tensor:
    return values.flip(1).cumsum(dim=1).flip(1)

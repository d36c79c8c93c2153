"""Hochreiter and Schmidhuber, Long Short-Term Memory, 1997."""

from torch import Tensor, nn

from ml.models.backbones.backbone import Backbone, Memory


class Lstm(Backbone):
    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.cell = nn.LSTMCell(size, size)

    def forward(self, visits: Tensor, gaps: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        state, cell = self.cell(visits, memory or None)
        return state, (state, cell)

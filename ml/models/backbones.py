"""Temporal models, which turn a patient's visit vectors into states, one visit at a time."""

from torch import Tensor, nn

Memory = tuple[Tensor, ...]
"""What a backbone carries between visits. Every tensor has a row for each patient; it is empty at the first visit."""


class Lstm(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(size, size)

    def forward(self, visits: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        state, cell = self.cell(visits, memory or None)
        return state, (state, cell)


BACKBONES = {"lstm": Lstm}

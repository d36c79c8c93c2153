"""Choi et al., RETAIN: An Interpretable Predictive Model for Healthcare using Reverse Time Attention, 2016."""

from torch import Tensor, nn

from ml.models.backbones.backbone import Backbone, Memory, remember


class Retain(Backbone):
    """Two GRUs read from the newest visit back. One weighs the visits, and the other each visit's dimensions.

    state = sum over i <= t of softmax(w . g_i) tanh(W h_i + b) * visit_i
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.visit_reader = nn.GRU(size, size, batch_first=True)
        self.variable_reader = nn.GRU(size, size, batch_first=True)
        self.visit_score = nn.Linear(size, 1, bias=False)
        self.variable_score = nn.Linear(size, size)

    def forward(self, visits: Tensor, gaps: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        history = remember(visits, memory[0] if memory else None)
        alpha = self.visit_score(self.visit_reader(history)[0]).softmax(dim=1)
        beta = self.variable_score(self.variable_reader(history)[0]).tanh()
        return (alpha * beta * history).sum(dim=1), (history,)

"""Xu et al., RAIM: Recurrent Attentive and Intensive Model of Multimodal Patient Monitoring Data, 2018."""

import torch
from torch import Tensor, nn

from ml.models.backbones.backbone import Backbone, Memory, remember

WINDOW = 3


class Raim(Backbone):
    """An LSTM over a window of steps, weighed by step and by channel as its last state h directs.

    alpha = softmax over steps of tanh(W_a h + window w_a)
    beta = softmax over channels of tanh(W_b h + w_b window)
    input = beta * (alpha window)

    Here a step is a visit, and a channel is a dimension of its vector. The paper's guidance confines attention to steps
    with a clinical event, which every visit is, so it shuts out only the steps before the first.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.steps_by_state = nn.Linear(size, WINDOW)
        self.steps_by_content = nn.Linear(size, 1, bias=False)
        self.channels_by_state = nn.Linear(size, size)
        self.channels_by_content = nn.Parameter(torch.zeros(WINDOW))
        self.cell = nn.LSTMCell(size, size)

    def forward(self, visits: Tensor, gaps: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        state, cell, window = memory or (torch.zeros_like(visits), torch.zeros_like(visits), None)
        window = remember(visits, window, WINDOW)
        _, steps, channels = window.shape
        alpha = (self.steps_by_state(state)[:, :steps, None] + self.steps_by_content(window)).tanh().softmax(dim=1)
        beta = (self.channels_by_state(state) + self.channels_by_content[:steps] @ window).tanh().softmax(dim=1)
        # Times the number of channels, so that even attention leaves the input its scale.
        state, cell = self.cell(channels * beta * (alpha * window).sum(dim=1), (state, cell))
        return state, (state, cell, window)

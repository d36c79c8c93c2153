"""Ma et al., Dipole: Diagnosis Prediction in Healthcare via Attention-based Bidirectional RNNs, 2017."""

import torch
from torch import Tensor, nn

from ml.models.backbones.backbone import Backbone, Memory, remember


class Dipole(Backbone):
    """With concatenation-based attention. The backward GRU starts anew from each visit, so it sees no later one.

    h_i = [forward GRU; backward GRU] over ReLU(visit + b)
    c = sum over i < t of softmax(v . tanh(W_a [h_t; h_i])) h_i
    state = tanh(W_c [c; h_t])
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.bias = nn.Parameter(torch.zeros(size))
        self.forwards = nn.GRUCell(size, size)
        self.backwards = nn.GRU(size, size, batch_first=True)
        self.query = nn.Linear(2 * size, size, bias=False)
        self.key = nn.Linear(2 * size, size, bias=False)
        self.score = nn.Linear(size, 1, bias=False)
        self.combine = nn.Linear(4 * size, size, bias=False)

    def forward(self, visits: Tensor, gaps: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        history, onward = memory or (None, None)
        visits = (visits + self.bias).relu()
        history = remember(visits, history)
        onward = remember(self.forwards(visits, None if onward is None else onward[:, 0]), onward)
        hidden = torch.cat([onward, self.backwards(history)[0]], dim=2)
        now, earlier = hidden[:, :1], hidden[:, 1:]
        attention = self.score((self.query(now) + self.key(earlier)).tanh()).softmax(dim=1)
        context = (attention * earlier).sum(dim=1)
        return self.combine(torch.cat([context, now[:, 0]], dim=1)).tanh(), (history, onward)

"""Luo et al., HiTANet: Hierarchical Time-Aware Attention Networks for Risk Prediction on EHR, 2020."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.models.backbones.backbone import LOOKBACK, Backbone, Memory, remember

HEADS = 4
TIME_FEATURES = 64


class HiTaNet(Backbone):
    """A Transformer over the visits so far, each with its age and position, and a token that sums them up.

    Local attention scores each visit by itself. Global attention matches the summary against each visit's age. The
    summary also says how to mix the two. Ages count back from the newest visit, so the history is read anew at each.
    """

    reads_time = True
    positions: Tensor

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.summary = nn.Parameter(torch.zeros(size))
        self.age_embedding, self.age_key = _Age(size), _Age(TIME_FEATURES)
        self.transformer = nn.TransformerEncoderLayer(size, math.gcd(size, HEADS), 4 * size, 0, batch_first=True)
        self.local_score = nn.Linear(size, 1, bias=False)
        self.query = nn.Linear(size, TIME_FEATURES)
        self.mix = nn.Linear(size, 2)
        dimensions = torch.arange(size)
        angles = torch.arange(LOOKBACK + 1)[:, None] / 10_000 ** (dimensions // 2 * 2 / size)
        self.register_buffer("positions", torch.where(dimensions % 2 == 0, angles.sin(), angles.cos()), False)

    def forward(self, visits: Tensor, gaps: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        history = remember(visits, memory[0] if memory else None)
        ages = remember(torch.zeros_like(gaps), memory[1] + gaps[:, None] if memory else None)
        tokens = torch.cat([self.summary.expand_as(visits)[:, None], history], dim=1)
        token_ages = functional.pad(ages, (0, 0, 1, 0))
        hidden = self.transformer(tokens + self.age_embedding(token_ages) + self.positions[: tokens.shape[1]].flip(0))
        summary = hidden[:, 0]
        by_age = self.age_key(token_ages).relu() @ self.query(summary).relu()[:, :, None] / math.sqrt(TIME_FEATURES)
        attentions = torch.cat([self.local_score(hidden), by_age], dim=2).softmax(dim=1)
        return (attentions @ self.mix(summary).softmax(dim=1)[:, :, None] * hidden).sum(dim=1), (history, ages)


class _Age(nn.Module):
    """W (1 - tanh((w age + b)^2)) + c: each feature is a bump around an age that it learns."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.bumps, self.output = nn.Linear(1, TIME_FEATURES), nn.Linear(TIME_FEATURES, size)

    def forward(self, ages: Tensor) -> Tensor:
        embedded: Tensor = self.output(1 - self.bumps(ages).square().tanh())
        return embedded

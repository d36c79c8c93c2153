"""The output layer of our default next-visit models."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from ml.arrays import Indices, spans
from ml.models.eras import Eras
from ml.models.repeats import RepeatGate, Repeats
from ml.models.sparse import on_device, weighted_sums
from ml.tasks import Diagnosis

EMBEDDING_SCALE = 0.1
_BAGS = 3


class Question(IntEnum):
    """Which diagnoses are asked for. Only the first is ever reported; the others are more to learn from."""

    NEXT = 0
    PREVIOUS = 1
    HIDDEN = 2


class Charts(NamedTuple):
    """Some patients' visits, patient by patient, in the order that they are read."""

    records: sparse.csr_array
    """visits x the task's readable codes"""
    times: np.ndarray
    lengths: Indices
    question: Question


class HistoryHead(nn.Module):
    """x is the visit's vector, its drugs and procedures, and every code so far by the share of visits that had it.

        h       = ReLU(W [x; sizes; state] + b(era))
        logit_j = e_j . V [h; x] + c_j(era)

    where e_j is the embedding that the code has as an input. A gate then moves the codes that the patient has had.
    """

    def __init__(self, task: Diagnosis, size: int, dropout: float) -> None:
        super().__init__()
        hidden, codes, times = 2 * size, len(task.vocabulary), task.cohort.times[task.training_cases]
        self.context = nn.Parameter(EMBEDDING_SCALE * torch.randn(len(task.context), size))
        self.dropout = nn.Dropout(dropout)
        self.hidden = nn.Linear(_BAGS * (size + 1) + 1 + size, hidden)
        self.query = nn.Linear(hidden + _BAGS * size, size, bias=False)
        self.bias = nn.Parameter(torch.logit(on_device(task.base_rates, self.context)))
        self.questions = nn.Parameter(torch.zeros(len(Question), hidden + codes))
        self.eras = nn.ModuleList(Eras(times, hidden + codes) for _ in Question)
        self.gate = RepeatGate(hidden, codes)

    def forward(self, charts: Charts, codes: Tensor, vectors: Tensor, states: Tensor) -> Tensor:
        """visits x the vocabulary, whose embeddings are `codes`."""
        repeats, steps = Repeats.of(charts.records, charts.lengths), spans(0 * charts.lengths, charts.lengths)
        past = repeats.only(steps[repeats.cases] > 0)
        shares = sparse.csr_array((past.shares, (past.cases, past.codes)), charts.records.shape)
        diagnoses, others = charts.records[:, : len(codes)], charts.records[:, len(codes) :]
        sums = vectors, weighted_sums(others, self.context), weighted_sums(shares, torch.cat([codes, self.context]))
        sizes = on_device(np.stack([bag.sum(axis=1) for bag in (diagnoses, others, shares)] + [steps], axis=1), codes)
        bags = self.dropout((torch.stack(sums, dim=1) / sizes[:, :_BAGS, None].clamp(min=1) ** 0.25).flatten(1))

        shifts = self.eras[charts.question](charts.times) + self.questions[charts.question]
        of_hidden, of_codes = shifts.tensor_split([-len(codes)], dim=1)
        hidden = (self.hidden(torch.cat([bags, sizes.log1p(), states], dim=1)) + of_hidden).relu()
        logits = torch.addmm(of_codes + self.bias, self.query(torch.cat([hidden, bags], dim=1)), codes.T)
        if charts.question != Question.HIDDEN:
            logits = self.gate(logits, hidden, repeats.only(repeats.codes < len(codes)))
        return logits

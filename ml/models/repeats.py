"""An output layer for labels that recur: a patient's own past raises or lowers the codes that are in it."""

from typing import NamedTuple, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from ml.arrays import Indices, offsets, owners, spans
from ml.models.sparse import on_device

FEATURES = 6
GATE_SIZE = 32


class Repeats(NamedTuple):
    """An entry for each case and each code that its patient has had by then."""

    cases: Indices
    codes: Indices
    features: np.ndarray
    """Whether the code is in the latest visit; how recent its last and its last but one occurrence are; the share of
    visits that have it; and the logarithms of its count and of the number of visits."""

    @classmethod
    def of(cls, known: sparse.csr_array, lengths: Indices) -> Self:
        """`known` has a row for each case, patient by patient, with the codes that became known at it."""
        seen = known.tocsc()  # by code, then by case, so one patient's occurrences of a code lie together
        rows, codes = seen.indices.astype(np.int64), owners(np.diff(seen.indptr))
        patients, starts = owners(lengths)[rows], offsets(lengths)
        _, runs = np.unique(codes * len(lengths) + patients, return_counts=True)
        counts = spans(np.ones_like(runs), runs)
        # An occurrence speaks for every case up to the next one, or to the patient's last.
        stops = np.where(np.roll(counts, -1) > 1, np.roll(rows, -1), starts[patients + 1])
        cases, last = spans(rows, stops - rows), owners(stops - rows)
        count, visits = counts[last], cases - starts[patients[last]] + 1
        before = np.where(count > 1, cases - rows[last - 1], np.inf)
        since = cases - rows[last]
        features = since == 0, 1 / (1 + since), 1 / before, count / visits, np.log(count), np.log(visits)
        return cls(cases, codes[last], np.stack(features, axis=1))

    @property
    def shares(self) -> np.ndarray:
        return self.features[:, 3]

    def only(self, is_wanted: np.ndarray) -> Self:
        return type(self)(*(part[is_wanted] for part in self))


class RepeatGate(nn.Module):
    """Shifts and shrinks the logit of each code that the patient has had, by the state, the code and its history."""

    def __init__(self, size: int, codes: int) -> None:
        super().__init__()
        self.codes = nn.Parameter(torch.zeros(codes, GATE_SIZE))
        self.state, self.features = nn.Linear(size, GATE_SIZE), nn.Linear(FEATURES, GATE_SIZE)
        self.gate = nn.Linear(GATE_SIZE, 2)

    def forward(self, logits: Tensor, states: Tensor, repeats: Repeats) -> Tensor:
        """`logits` is cases x codes, and `states` cases x size."""
        cases, codes, features = (on_device(part, states) for part in repeats)
        hidden = self.state(states).index_select(0, cases) + self.codes.index_select(0, codes) + self.features(features)
        lift, keep = self.gate(hidden.relu()).unbind(dim=1)
        return logits.index_put((cases, codes), lift + keep.sigmoid() * logits[cases, codes])

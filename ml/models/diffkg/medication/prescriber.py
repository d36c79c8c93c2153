"""From a visit's chart to a logit for each drug."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from ml.models.diffkg.medication.charts import BAGS, Charts
from ml.models.eras import Eras
from ml.models.repeats import FEATURES
from ml.models.sparse import on_device, weighted_sums
from ml.tasks import Medication

_CONDITION_BAGS = 3
_GATE_SIZE = 64
_CODE_DROPOUT = 0.1
_MOST_LOG_RATE = 10


class Prescriber(nn.Module):
    """With x the chart's bags of embeddings and its era, h = ReLU(W x), and e a code's embedding:

    need_j  = log(floor_j + sum over the visit's conditions d of exp(A e_d . e_j))
    logit_j = need_j + w_j . h + e_j . D x + b_j(era)

    One indication is enough for a drug and a second adds little, which a sum of logits cannot say. For a drug that
    the patient has had, a gate then reads its history and whether its need lasts, and shifts and shrinks the logit.
    """

    def __init__(self, task: Medication, size: int, hidden: int, dropout: float) -> None:
        super().__init__()
        drugs, times, width = len(task.vocabulary), task.cohort.times[task.training_cases], (BAGS + 1) * size
        self.codes = nn.Parameter(0.1 * torch.randn(len(task.readable), size))
        self.eras, self.era_biases = Eras(times, size), Eras(times, drugs)
        self.hidden = nn.Sequential(nn.Linear(width + BAGS, hidden), nn.ReLU(), nn.Dropout(dropout))
        self.output, self.direct = nn.Linear(hidden, drugs), nn.Linear(width + BAGS, size, bias=False)
        self.output.bias.data = torch.logit(on_device(task.base_rates, self.codes)) - 1.5  # what need adds at first
        self.asks, self.answers = nn.Linear(size, size), nn.Parameter(0.1 * torch.randn(drugs, size))
        self.log_floors = nn.Parameter(torch.zeros(drugs))
        self.gate_state = nn.Linear(hidden, _GATE_SIZE)
        self.gate_pair = nn.Linear(FEATURES + _CONDITION_BAGS + 1 + size + width, _GATE_SIZE)
        self.gate = nn.Linear(_GATE_SIZE, 2)

    def forward(self, charts: Charts, known: Tensor) -> Tensor:
        """`known` is what the graph adds to each code's embedding."""
        table = self.codes + known
        drugs = table[: len(self.answers)]
        sums, sizes = self._bags(charts, table)
        inputs = torch.cat([sums, sizes], dim=1)
        hidden, needs, floors = self.hidden(inputs), self._needs(charts, table), self.log_floors.exp()
        logits: Tensor = self.output(hidden) + self.direct(inputs) @ drugs.T + self.era_biases(charts.times)
        logits = logits + (needs[0] + floors).log()

        cases, codes, features = (on_device(part, table) for part in charts.repeats)
        places = cases * len(drugs) + codes
        fresh, own = logits.flatten().index_select(0, places), drugs.index_select(0, codes)
        own_needs = (needs.flatten(1).index_select(1, places) + floors.index_select(0, codes)).log().T
        matches = sums.index_select(0, cases) * own.repeat(1, BAGS + 1)
        pairs = self.gate_pair(torch.cat([features, own_needs, 0.2 * fresh[:, None], own, matches], dim=1))
        lift, keep = self.gate((self.gate_state(hidden).index_select(0, cases) + pairs).relu()).unbind(dim=1)
        return logits.index_put((cases, codes), lift + keep.sigmoid() * fresh)

    def _bags(self, charts: Charts, table: Tensor) -> tuple[Tensor, Tensor]:
        """Each bag's embeddings summed, and the era's; and the logarithm of each bag's size."""
        bags = sparse.vstack(charts.bags, "csr")
        if self.training:
            bags.data *= (torch.rand(bags.nnz).numpy() >= _CODE_DROPOUT) / (1 - _CODE_DROPOUT)
        sizes = on_device(np.diff(bags.indptr).astype(float), table)[:, None]
        sums = (weighted_sums(bags, table) / sizes.clamp(min=1) ** 0.25).chunk(BAGS)
        return torch.cat([*sums, self.eras(charts.times)], dim=1), sizes.view(BAGS, -1).T.log1p()

    def _needs(self, charts: Charts, table: Tensor) -> Tensor:
        """bags of conditions x visits x drugs"""
        bags = sparse.vstack(charts.bags[:_CONDITION_BAGS], "csr")
        present = np.unique(bags.indices)
        asked = self.asks(table.index_select(0, on_device(present, table)))
        rates = (asked @ (self.answers + table[: len(self.answers)]).T).clamp(max=_MOST_LOG_RATE).exp()
        return weighted_sums(bags[:, present], rates).view(_CONDITION_BAGS, len(charts), -1)

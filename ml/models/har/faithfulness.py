"""Test whether attention explains predictions."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ml.arrays import Indices, chunks, spans
from ml.models.har.model import Har

MOST_REMOVED = 10
DRAWS = 3


@torch.no_grad()
def faithfulness(model: Har, patients: Indices) -> dict[str, float]:
    """How far predictions move when the last layer loses each visit's most attended edges, or as many random ones.

    A visit loses ten edges, or half if it has under twenty. A move is the absolute change in the scores, summed over
    codes. `attended` and `random` are the mean moves, `ratio` is theirs, and `share` is that of the `visits` where the
    attended edges move more. Visits that neither moves are left out, and with no others the result is empty.
    """
    batches, random = chunks(patients, model.eval().settings.batch), np.random.default_rng(0)

    def moves(priorities: Callable[[np.ndarray], np.ndarray]) -> Tensor:
        altered = model.without_edges(lambda weights, visits: _foremost(priorities(weights), visits))
        return torch.cat([(a - b).abs().sum(dim=1) for a, b in zip(altered.scores(batches), intact, strict=True)])

    if not (intact := list(model.scores(batches))):
        return {}
    attended = moves(lambda weights: weights)
    chance = torch.stack([moves(lambda weights: random.random(len(weights))) for _ in range(DRAWS)]).mean(dim=0)
    attended, chance = (part[attended + chance > 0].double() for part in (attended, chance))
    if not chance.any():
        return {}
    return {
        "attended": attended.mean().item(),
        "random": chance.mean().item(),
        "ratio": (attended.sum() / chance.sum()).item(),
        "share": (attended > chance).double().mean().item(),
        "visits": len(attended),
    }


def _foremost(priorities: np.ndarray, visits: Indices) -> Indices:
    counts = np.bincount(visits)
    order = np.lexsort([-priorities, visits])
    return order[spans(np.cumsum(counts) - counts, np.minimum(counts // 2, MOST_REMOVED))]

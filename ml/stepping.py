"""One optimiser step, whatever the memory and however many the processes."""

import numpy as np
import torch
from torch import Tensor

from ml.averaging import Average
from ml.errors import RunError
from ml.models.lazy_adam import LazyAdam
from ml.models.model import Model, Shares
from ml.team import ALONE, Pool, Team

NO_ROOM = "The GPU has no room for this model, even for one patient at a time. Use a smaller one, or --device cpu."


class Stepper:
    def __init__(self, model: Model, team: Team = ALONE) -> None:
        settings, self._model, self._team = model.settings, model, team
        matrices, vectors = ([p for p in model.parameters() if (p.dim() > 1) == wanted] for wanted in (True, False))
        groups = [{"params": matrices, "weight_decay": settings.decay}, {"params": vectors}]
        self.optimiser = LazyAdam(
            groups, settings.learning_rate, eps=settings.epsilon, fused=True, decoupled_weight_decay=True
        )
        self.average = Average(model.scoring_parameters() if settings.averaging else ())
        self.parts = 1
        """Into how many a batch is cut. It doubles whenever memory runs out."""
        self._pool = Pool(model) if team.size > 1 else None

    def step(self, loss: Shares | Tensor) -> Tensor:
        """Returns this member's estimate of the loss."""
        with self._team.own_randomness(self._model.steps_taken):
            value = self._gradients(loss if isinstance(loss, Shares) else Shares(1, lambda _: loss))
        if self._pool:
            self._pool.average()
        self.optimiser.step()
        self.average.update(self._model.steps_taken)
        self._model.steps_taken += 1
        self.optimiser.zero_grad()  # to None, so Adam leaves alone whatever the next loss does not reach
        return value

    def _gradients(self, loss: Shares) -> Tensor:
        members = self._team.size if loss.size >= self._team.size else 1  # or else each does it all
        places = np.arange(self._team.rank % members, loss.size, members)
        while True:
            try:
                parts = np.array_split(places, min(self.parts, len(places)))
                return torch.stack([_descend(members * loss.of(part)) for part in parts]).sum()
            except torch.OutOfMemoryError:
                if self.parts >= len(places):
                    raise RunError(NO_ROOM) from None
            self.parts *= 2
            self.optimiser.zero_grad()


def _descend(loss: Tensor) -> Tensor:
    loss.backward()
    return loss.detach()

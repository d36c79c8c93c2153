"""The one training loop."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch

from ml.averaging import Average
from ml.errors import RunError
from ml.evaluation import rankings_and_truth
from ml.metrics import ranking_metrics
from ml.models.lazy_adam import LazyAdam
from ml.models.model import Model
from ml.tasks import Fold

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, how much of it is done, and the total where it is known."""


def silent(activity: str, done: int, total: int | None) -> None:
    """Report to nobody."""


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    validation: float
    seconds: float


def choose_device(name: str | None) -> torch.device:
    """The named device, or else CUDA where there is one."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        device = None
    usable = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if device is None or (device.type != "cpu" and f"{device.type}:{device.index or 0}" not in usable):
        raise RunError(f"There is no device {name!r} to train on. Choose --device from: {', '.join(usable)}.")
    return device


def fit(model: Model, progress: Progress = silent) -> list[Epoch]:
    """Train until validation stops improving, and leave the model as it was at its best epoch."""
    settings, watched = model.settings, model.watched

    def validation() -> float:
        return ranking_metrics(*rankings_and_truth(model, Fold.VALIDATION))[watched]

    model.solve(validation)
    if not list(model.parameters()):
        return []
    optimiser, average = _optimiser(model), Average(model.parameters() if settings.averaging else ())
    epochs: list[Epoch] = []
    steps = None
    for number in range(1, settings.epochs + 1):
        activity = f"Epoch {number}" + (f", best {watched} {best_of(epochs).validation:.4f}" if epochs else "")
        start, losses = time.perf_counter(), []
        for loss in model.train().losses():
            optimiser.zero_grad()  # to None, so Adam leaves alone whatever this loss does not reach
            loss.backward()
            optimiser.step()
            average.update()
            losses.append(loss.detach())
            progress(activity, len(losses), steps)
        steps, mean_loss = len(losses), torch.stack(losses).mean().item()
        if not math.isfinite(mean_loss):
            raise RunError(f"Training diverged in epoch {number}, so no run was saved. Try another --seed.")
        with average.in_place():
            epochs.append(Epoch(number, mean_loss, validation(), time.perf_counter() - start))
            if best_of(epochs).number == number:
                best_weights = copy.deepcopy(model.state_dict())
        if number - best_of(epochs).number >= settings.patience:
            break
    model.load_state_dict(best_weights)
    return epochs


def _optimiser(model: Model) -> LazyAdam:
    matrices, vectors = ([p for p in model.parameters() if (p.dim() > 1) == wanted] for wanted in (True, False))
    groups = [{"params": matrices, "weight_decay": model.settings.decay}, {"params": vectors}]
    return LazyAdam(
        groups, model.settings.learning_rate, eps=model.settings.epsilon, fused=True, decoupled_weight_decay=True
    )


def best_of(epochs: list[Epoch]) -> Epoch:
    """The earliest of equals."""
    return max(epochs, key=lambda epoch: epoch.validation)

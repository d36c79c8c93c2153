"""The one training loop."""

import math
import os
import time
from collections.abc import Callable
from pathlib import Path

import torch

from ml.errors import RunError
from ml.evaluation import rankings_and_truth
from ml.metrics import ranking_metrics
from ml.models.model import Model
from ml.resuming import Epoch, TrainingState
from ml.stepping import Stepper
from ml.tasks import Fold
from ml.team import ALONE, Team

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, how much of it is done, and the total where it is known."""


def silent(activity: str, done: int, total: int | None) -> None:
    """Report to nobody."""


def choose_device(name: str | None) -> torch.device:
    """The named device, or else CUDA where there is one."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        device = None
    usable = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if device is None or (device.type != "cpu" and f"{device.type}:{device.index or 0}" not in usable):
        raise RunError(f"There is no device {name!r} to train on. Choose --device from: {', '.join(usable)}.")
    if device == torch.device("cuda") and "LOCAL_RANK" in os.environ:  # under torchrun, each process has its own
        return choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
    return device


def fit(model: Model, progress: Progress = silent, saved: Path | None = None, team: Team = ALONE) -> list[Epoch]:
    """Train until validation stops improving, and leave the model as it was at its best epoch.

    After each epoch the state of training goes to the file `saved`. If that exists, training goes on from it.
    """
    settings, watched = model.settings, model.watched

    def validation() -> float:
        return team.from_leader(ranking_metrics(*rankings_and_truth(model, Fold.VALIDATION))[watched])

    model.solve(validation)
    if not list(model.parameters()):
        return []
    stepper = Stepper(model, team)
    state, steps = TrainingState(model, stepper), None
    state.take_up(team.from_leader(saved.read_bytes() if saved and saved.exists() else None))
    epochs = state.epochs
    while len(epochs) < min(settings.epochs, (best_of(epochs).number if epochs else 0) + settings.patience):
        number, start = len(epochs) + 1, time.perf_counter()
        activity = f"Epoch {number}" + (f", best {watched} {best_of(epochs).validation:.4f}" if epochs else "")
        total = torch.zeros(())  # a list of the losses would pin the heap around each step's large, freed tensors
        for done, loss in enumerate(model.train().losses(), 1):
            total = total + stepper.step(loss)
            progress(activity, done, steps)
        steps, mean_loss = done, team.from_leader(total.item() / done)
        if not math.isfinite(mean_loss):
            raise RunError(f"Training diverged in epoch {number}, so no run was saved. Try another --seed.")
        with stepper.average.in_place():
            epochs.append(Epoch(number, mean_loss, validation(), time.perf_counter() - start))
            if best_of(epochs).number == number:
                state.keep_as_best()
        if saved:
            state.save(saved)
    model.load_state_dict(state.best)
    return epochs


def best_of(epochs: list[Epoch]) -> Epoch:
    """The earliest of equals."""
    return max(epochs, key=lambda epoch: epoch.validation)

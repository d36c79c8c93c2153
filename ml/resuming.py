"""All that training needs to go on after an epoch exactly as if it had never stopped."""

from collections import defaultdict
from dataclasses import astuple, dataclass
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from ml.errors import RunError
from ml.files import draft_of
from ml.models.model import Model
from ml.stepping import Stepper


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    validation: float
    seconds: float


class TrainingState:
    def __init__(self, model: Model, stepper: Stepper) -> None:
        self._model, self._stepper = model, stepper
        self._device = next(model.parameters()).device
        self.epochs: list[Epoch] = []
        self.best: dict[str, Tensor] = {}

    def keep_as_best(self) -> None:
        self.best.clear()  # first, lest a large model be held twice
        self.best |= {name: tensor.clone() for name, tensor in self._model.state_dict().items()}

    def save(self, file: Path) -> None:
        parts = {
            "weights": self._model.state_dict(),
            "best": self.best,
            "average": dict(enumerate(self._stepper.average.means)),
            **{f"adam-{place}": state for place, state in self._stepper.optimiser.state_dict()["state"].items()},
            "random": {"cpu": torch.get_rng_state(), "cuda": torch.cuda.get_rng_state() if self._on_gpu else None},
            "counts": {
                "steps": torch.tensor(self._model.steps_taken),
                "epochs": torch.tensor([astuple(epoch) for epoch in self.epochs], dtype=torch.float64),
            },
        }
        tensors = {f"{part}/{name}": one for part, named in parts.items() for name, one in named.items()}
        with draft_of(file) as draft:
            save_tensors({name: one for name, one in tensors.items() if one is not None}, draft)

    def take_up(self, saved: bytes | None) -> None:
        """From the content of a file that `save` wrote, if there is one."""
        if saved is None:
            return
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in safetensors.torch.load(saved).items():
            part, _, name = key.partition("/")
            parts[part][name] = tensor
        self._model.load_state_dict(parts["weights"])
        self._model.steps_taken, self.best = int(parts["counts"]["steps"]), parts["best"]
        self.epochs += [Epoch(int(number), *rest) for number, *rest in parts["counts"]["epochs"].tolist()]
        for place, mean in enumerate(self._stepper.average.means):
            mean.copy_(parts["average"][str(place)])
        adam = {int(part.removeprefix("adam-")): state for part, state in parts.items() if part.startswith("adam-")}
        self._stepper.optimiser.load_state_dict(self._stepper.optimiser.state_dict() | {"state": adam})
        torch.set_rng_state(parts["random"]["cpu"])
        if self._on_gpu and "cuda" in parts["random"]:
            torch.cuda.set_rng_state(parts["random"]["cuda"])

    @property
    def _on_gpu(self) -> bool:
        return self._device.type == "cuda"


def save_tensors(tensors: dict[str, Tensor], file: Path) -> None:
    try:
        safetensors.torch.save_file(tensors, file)
    except SafetensorError as error:
        raise RunError(f"Cannot write {file.name}: {error}. Make room, and go on with --resume.") from error

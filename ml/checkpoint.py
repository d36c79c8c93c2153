"""Put a trained model into a run folder and get it back. Nothing is pickled."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
import safetensors.torch
import torch
from safetensors import SafetensorError
from scipy import sparse
from torch import Tensor

from ml.cohort import CLASS_COLUMNS, CODE_KEY, Cohort
from ml.design import Design
from ml.errors import RunError
from ml.knowledge import Knowledge
from ml.models import MODELS
from ml.models.model import Model
from ml.prescribing import Caution
from ml.resuming import save_tensors
from ml.runs import Run
from ml.shaping import labelled, shaped
from ml.tasks import TASKS, Medication, Task

_CLASS_COLUMNS = [column for column in CLASS_COLUMNS if column != "concepts"]


def save(model: Model, caution: Caution | None, run: Run) -> None:
    task, cohort, (inputs, names) = model.task, model.task.cohort, model.knowledge.stored()
    names |= {
        "codes": cohort.code_keys[task.vocabulary].tolist(),
        "context": cohort.code_keys[task.context].tolist(),
        "names": cohort.codes["name"].iloc[task.readable].tolist(),
        "classes": cohort.classes[_CLASS_COLUMNS].to_numpy().tolist(),
    }
    run.write("vocabulary", names)
    inputs["folds"] = torch.from_numpy(task.folds).to(torch.int8)
    if caution:
        run.write("caution", vars(caution))
        inputs["interactions"] = torch.from_numpy(np.stack(sparse.find(task.severities)).astype(np.int32))
    save_tensors(inputs, run.folder / "inputs.safetensors")
    save_tensors(model.state_dict(), run.folder / "weights.safetensors")


def restore(run: Run, cohort: Cohort) -> Model:
    """The run's model, on the CPU, bound again to the cohort that it was trained on."""
    saved = _Saved(run)
    return saved.bound(shaped(saved.with_classes(cohort), saved.design), saved.inputs["folds"].long().numpy())


def restore_for(run: Run, strangers: Cohort) -> Model:
    """The run's model, on the CPU, bound to new patients."""
    saved = _Saved(run)
    return saved.bound(labelled(saved.with_classes(strangers), saved.design).with_codes(saved.codes), None)


def restore_as_labelled(run: Run, strangers: Cohort) -> Model:
    """For new patients whose codes are the run's labels already."""
    saved = _Saved(run)
    return saved.bound(strangers.with_codes(saved.codes), None)


def rebound(model: Model, task: Task) -> Model:
    """The same model on another task with the same vocabulary."""
    other = type(model)(task, model.knowledge, model.settings)
    other.load_state_dict(model.state_dict())
    return other.eval()


def design_of(run: Run) -> Design:
    """A split from a file is in the run's folds, and not here."""
    given = run.config.get("design", {})
    return Design(**{key: value for key, value in given.items() if (key, value) != ("split", "file")})


def caution(run: Run) -> Caution | None:
    return Caution(**run.read("caution")) if run.config["task"] == Medication.name else None


def readable_codes(run: Run) -> pd.DataFrame:
    """kind, system, code and name of the vocabulary, and then of the context."""
    names = _names(run)
    return pd.DataFrame(names["codes"] + names["context"], columns=CODE_KEY).assign(name=names["names"])


class _Saved:
    """A run keeps the drug classes and interactions that it was trained with, so a later load cannot change it."""

    def __init__(self, run: Run) -> None:
        self.run, self.config, self.names = run, run.config, _names(run)
        self.design, self.codes = design_of(run), readable_codes(run)
        self.inputs = self._tensors("inputs.safetensors")

    def with_classes(self, cohort: Cohort) -> Cohort:
        classes = pd.DataFrame(self.names["classes"], columns=_CLASS_COLUMNS)
        return replace(cohort, classes=classes.assign(concepts=[[]] * len(classes)))

    def bound(self, cohort: Cohort, folds: np.ndarray | None) -> Model:
        kind, knowledge = self._kind(), Knowledge.from_stored(self.inputs, self.names)
        default = kind.presets["default"]
        former = {setting.name: setting.metadata["formerly"] for setting in fields(default) if setting.metadata}
        model = kind(self._task(cohort, folds), knowledge, replace(default, **former | self.config["settings"]))
        if folds is None and not model.scores_new_patients:
            raise RunError(
                f"Run {self.run.name} learned an embedding for each of its own patients, so it cannot score others. "
                "Train `diffkg` with its default settings, or `ease`."
            )
        model.load_state_dict(self._tensors("weights.safetensors"))
        return model.eval()

    def _kind(self) -> type[Model]:
        if self.config["model"] not in MODELS:
            raise RunError(f"Run {self.run.name} needs the model {self.config['model']!r}. Register it first.")
        return MODELS[self.config["model"]][self.config["task"]]

    def _task(self, cohort: Cohort, folds: np.ndarray | None) -> Task:
        places = cohort.code_keys.get_indexer(pd.MultiIndex.from_frame(self.codes[CODE_KEY]))
        vocabulary, context = np.split(places, [len(self.names["codes"])])
        if "interactions" in self.inputs:
            ones, others, levels = self.inputs["interactions"].numpy()
            pairs = sparse.csr_array((levels, (vocabulary[ones], vocabulary[others])), cohort.interactions.shape)
            cohort = replace(cohort, interactions=pairs)
        kind = TASKS[self.config["task"]]
        return kind.unsplit(cohort, vocabulary, context) if folds is None else kind(cohort, folds, vocabulary, context)

    def _tensors(self, file: str) -> dict[str, Tensor]:
        try:
            return safetensors.torch.load_file(self.run.folder / file)
        except (OSError, SafetensorError) as error:
            raise self.run.damaged(file) from error


def _names(run: Run) -> dict[str, Any]:
    names = run.read("vocabulary")
    codes = [code for _, _, code in names["codes"]]
    return {"context": [], "classes": [], "linked": len(codes), "names": codes} | names  # format 1 had none of these

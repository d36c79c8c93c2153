"""Put a trained model into a run folder and get it back. Nothing is pickled."""

from dataclasses import fields, replace

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from ml.cohort import Cohort
from ml.knowledge import Knowledge
from ml.models import MODELS
from ml.models.model import Model
from ml.runs import Run
from ml.tasks import TASKS


def save(model: Model, run: Run) -> None:
    task, (inputs, names) = model.task, model.knowledge.stored()
    keys = task.cohort.code_keys
    run.write("vocabulary", {"codes": keys[task.vocabulary].tolist(), "context": keys[task.context].tolist(), **names})
    inputs["folds"] = torch.from_numpy(task.folds).to(torch.int8)
    safetensors.torch.save_file(inputs, run.folder / "inputs.safetensors")
    safetensors.torch.save_file(model.state_dict(), run.folder / "weights.safetensors")


def restore(run: Run, cohort: Cohort) -> Model:
    """The run's model, on the CPU, bound again to the cohort that it was trained on."""
    config, names, inputs = run.config, run.read("vocabulary"), _tensors(run, "inputs.safetensors")
    names = {"context": [], "linked": len(names["codes"])} | names  # format 1 had neither
    vocabulary, context = (cohort.code_keys.get_indexer(list(map(tuple, names[key]))) for key in ("codes", "context"))
    task = TASKS[config["task"]](cohort, inputs["folds"].long().numpy(), vocabulary, context)
    kind = MODELS[config["model"]][config["task"]]
    default = kind.presets["default"]
    former = {setting.name: setting.metadata["formerly"] for setting in fields(default) if setting.metadata}
    model = kind(task, Knowledge.from_stored(inputs, names), replace(default, **former | config["settings"]))
    model.load_state_dict(_tensors(run, "weights.safetensors"))
    return model.eval()


def _tensors(run: Run, file: str) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load_file(run.folder / file)
    except (OSError, SafetensorError) as error:
        raise run.damaged(file) from error

"""Put a trained model into a run folder and get it back. Nothing is pickled."""

from dataclasses import replace

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor
from torch_geometric.data import Data

from ml.arrays import incidence
from ml.cohort import Cohort
from ml.knowledge import Knowledge
from ml.models import MODELS
from ml.models.model import Model
from ml.runs import Run
from ml.tasks import TASKS


def save(model: Model, run: Run) -> None:
    task, graph = model.task, model.knowledge.graph
    codes = task.cohort.code_keys[task.vocabulary].tolist()
    run.write("vocabulary", {"codes": codes, "concepts": graph.concepts, "predicates": graph.predicates})
    inputs = {
        "folds": torch.from_numpy(task.folds).to(torch.int8),
        "links": torch.from_numpy(np.stack(model.knowledge.links.nonzero())),
        "edge_index": graph.edge_index,
        "edge_type": graph.edge_type,
    }
    safetensors.torch.save_file(inputs, run.folder / "inputs.safetensors")
    safetensors.torch.save_file(model.state_dict(), run.folder / "weights.safetensors")


def restore(run: Run, cohort: Cohort) -> Model:
    """The run's model, on the CPU, bound again to the cohort that it was trained on."""
    config, names, inputs = run.config, run.read("vocabulary"), _tensors(run, "inputs.safetensors")
    vocabulary = cohort.code_keys.get_indexer(list(map(tuple, names["codes"])))
    task = TASKS[config["task"]](cohort, inputs["folds"].long().numpy(), vocabulary)
    graph = Data(
        edge_index=inputs["edge_index"],
        edge_type=inputs["edge_type"],
        concepts=names["concepts"],
        predicates=names["predicates"],
        num_nodes=len(names["concepts"]),
    )
    codes, concepts = inputs["links"].numpy()
    knowledge = Knowledge(graph, incidence(codes, concepts, (len(vocabulary), graph.num_nodes)))
    kind = MODELS[config["model"]]
    model = kind(task, knowledge, replace(kind.presets["default"], **config["settings"]))
    model.load_state_dict(_tensors(run, "weights.safetensors"))
    return model.eval()


def _tensors(run: Run, file: str) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load_file(run.folder / file)
    except (OSError, SafetensorError) as error:
        raise run.damaged(file) from error

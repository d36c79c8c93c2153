"""Visits' subgraphs as a PyTorch Geometric dataset, for models that are trained outside medkg."""

import numpy as np
import torch
from torch_geometric.data import Data, Dataset

from ml.arrays import owners
from ml.knowledge import Knowledge, Reach
from ml.models.graph import Incoming
from ml.options import require_choice
from ml.tasks import Fold, Task


class VisitGraphs(Dataset):  # type: ignore[misc]
    """A `Data` for each case of a fold, with the edges that carry messages to the concepts of its diagnoses:

    x          each node's position in `concepts`
    is_seed    whether one of the visit's diagnoses maps to it
    edge_type  a position in `predicates`, plus their number for an edge from object to subject
    codes, y   1 x `labels`: the visit's own diagnoses, and those that follow it
    """

    def __init__(self, task: Task, knowledge: Knowledge, reach: Reach | None, fold: str) -> None:
        super().__init__()
        require_choice("fold", fold, ["train", "validation", "test"])
        assert reach
        cohort, part = task.cohort, Fold[fold.upper()]
        cases, truth = task.cases(task.patients(part)), task.truth(part)
        self._cases = cases[np.diff(truth.indptr)[cases] > 0]
        self._task, self._graph, self._hops, self._links = task, Incoming.of(knowledge), reach.hops, knowledge.links
        self._codes, self._truth = (matrix[self._cases][:, task.vocabulary] for matrix in (cohort.records, truth))
        self._patients = task.owners(self._cases)
        self.concepts, self.predicates = knowledge.graph.concepts, knowledge.graph.predicates
        self.labels = cohort.codes[["system", "code", "name"]].iloc[task.vocabulary].reset_index(drop=True)

    def len(self) -> int:
        return len(self._cases)

    def get(self, idx: int) -> Data:
        codes, cohort = self._codes[[idx]], self._task.cohort
        seeds = (codes @ self._links).indices.astype(np.int64)
        concepts, graph = self._graph.within(seeds, self._hops)
        arrays = {
            "x": concepts,
            "is_seed": np.isin(concepts, seeds),
            "edge_index": np.stack([graph.sources, owners(graph.degrees)]),
            "edge_type": graph.relations,
            "codes": codes.toarray(),
            "y": self._truth[[idx]].toarray(),
        }
        ids = {"visit": cohort.visits[self._cases[idx]], "patient": cohort.patients[self._patients[idx]]}
        return Data(**{name: torch.from_numpy(array) for name, array in arrays.items()}, **ids)

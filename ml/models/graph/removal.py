"""Take triples out of a trained encoder, to see what it does without them."""

import copy
from functools import cached_property

import numpy as np
import pandas as pd

from ml.arrays import Indices, offsets, owners
from ml.knowledge import Knowledge
from ml.models.graph.incoming import Incoming
from ml.models.graph.model import GraphModel


class Triples:
    """The triples behind a graph's edges. Each is one edge or two, as it carries messages one way or both."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._graph = graph = knowledge.graph
        self._knowledge, (self.sources, self.targets) = knowledge, graph.edge_index.numpy()
        self.table, self.of_edges = np.unique(
            self._rows(self.sources, graph.edge_type.numpy(), self.targets), axis=0, return_inverse=True
        )
        """triples x (subject, predicate, object), and each edge's row in that"""

    def ids(self, triple: int) -> tuple[str, str, str]:
        subject, predicate, other = self.table[triple]
        return self._graph.concepts[subject], self._graph.predicates[predicate], self._graph.concepts[other]

    def attended(self, attention: pd.DataFrame) -> Indices:
        """The triple of each row of `Har.attention`."""
        rows = self._rows(*(attention[column].to_numpy() for column in ("concept", "relation", "via")))
        return np.asarray(self._index.get_indexer(pd.MultiIndex.from_arrays(rows.T)))

    @cached_property
    def _index(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays(self.table.T)

    def _rows(self, sources: Indices, relations: Indices, targets: Indices) -> Indices:
        backward, predicates = self._knowledge.decode(relations)
        return np.stack(
            [np.where(backward, targets, sources), predicates, np.where(backward, sources, targets)], axis=1
        )


def without[M: GraphModel](model: M, is_removed: np.ndarray) -> M:
    """A view of the model that lacks these edges. Attention is shared out again among the others."""
    graph, view = model.graph, copy.copy(model)
    degrees = np.bincount(owners(graph.degrees)[~is_removed], minlength=graph.size)
    view.graph = Incoming(offsets(degrees), graph.sources[~is_removed], graph.relations[~is_removed])
    return view


def readers(model: GraphModel, is_removed: np.ndarray) -> np.ndarray:
    """For each patient, whether a message along one of these edges can reach them."""
    graph, targets = model.graph, owners(model.graph.degrees)
    is_reached = np.bincount(targets, is_removed, graph.size) > 0
    for _ in range(model.settings.depth - 1):
        is_reached |= np.bincount(targets, is_reached[graph.sources], graph.size) > 0
    return np.asarray(np.add.reduceat(model.inputs @ (model.shares @ is_reached), model.task.cohort.first_visits) > 0)

"""HAR as the encoder of a next-visit model."""

import copy
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from torch import nn

from ml.arrays import Indices, offsets
from ml.knowledge import Knowledge
from ml.models.graph import PUBLISHED, GraphModel, Neighbourhood
from ml.models.har.batch import Batch, Eraser
from ml.models.har.layer import HarLayer
from ml.models.har.settings import Ablation, HarSettings
from ml.models.sequence import Encoder
from ml.models.sparse import on_device
from ml.tasks import Diagnosis


class Har(GraphModel):
    presets = {
        "default": HarSettings(),
        "paper": HarSettings(**PUBLISHED, hops=2, heads=4, self_weight=0.5, sharpness=1),
    }
    settings: HarSettings
    _erase: Eraser | None = None

    def __init__(self, task: Diagnosis, knowledge: Knowledge, settings: HarSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.relations = nn.Parameter(self.initial_embeddings(knowledge.relations))
        self.layers = nn.ModuleList(
            HarLayer(settings.size, settings.heads, knowledge.relations) for _ in range(settings.depth)
        )

    def encoder(self, visits: sparse.csr_array) -> Encoder:
        return self._batch(visits).encoder(self._erase)

    def without_edges(self, erase: Eraser) -> Self:
        """A view of this model whose last layer does without some edges."""
        view = copy.copy(self)
        view._erase = erase
        return view

    def _batch(self, visits: sparse.csr_array) -> Batch:
        layers = [layer for layer in self.layers if isinstance(layer, HarLayer)]
        return Batch(Neighbourhood(self, visits), layers, self.relations, self.settings)

    def attention(self, patients: Indices) -> pd.DataFrame:
        """The last layer's attention from each code of each visit, through its concept `via`, to a neighbour.

        `weight` is the mean over heads of the two attentions' product, and `node_weight` that of the node attention.
        `relation_weight` is their ratio: the relation attention, with each head counted by its node attention.
        """
        cohort = self.task.cohort
        visits, counts = cohort.visits_of(patients), cohort.visit_counts[patients]
        before = self.states(patients, counts).roll(1, dims=0)
        before[on_device(offsets(counts)[:-1], before)] = 0
        batch = self._batch(self.inputs[visits])
        rows, codes = self.inputs[visits].nonzero()
        links = self.knowledge.links[codes].tocoo()
        near = batch.near
        inputs, states, hop = batch.before_last(
            rows[links.row].astype(np.int64), np.searchsorted(near.concepts, links.col), before
        )

        slabs, places = np.nonzero(hop.is_real.T)
        link = hop.targets[slabs]

        def mean_over_heads(ablation: Ablation) -> np.ndarray:
            weights = batch.last.weights(inputs, states, hop, ablation)
            return np.asarray(weights.numpy(force=True)[places, slabs] / self.settings.heads)

        weight = mean_over_heads(self.settings.ablation)
        node_weight = (
            np.ones_like(weight) if self.settings.ablation == "relation-only" else mean_over_heads("node-only")
        )
        return pd.DataFrame({
            "visit": visits[rows[links.row[link]]],
            "code": codes[links.row[link]],
            "via": links.col[link],
            "relation": hop.relations[places, slabs],
            "concept": near.concepts[batch.slabs.sources[places, hop.slabs[slabs]]],
            "weight": weight,
            "relation_weight": np.divide(weight, node_weight, out=np.zeros_like(weight), where=node_weight > 0),
            "node_weight": node_weight,
        })  # fmt: skip

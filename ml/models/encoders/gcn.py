"""GCN: Kipf and Welling, "Semi-Supervised Classification with Graph Convolutional Networks"."""

import numpy as np
from scipy import sparse
from torch import nn

from ml.arrays import owners
from ml.knowledge import Knowledge
from ml.models.graph import PUBLISHED, GraphModel, LayeredSettings, Neighbourhood, Table
from ml.models.sequence import Encoder
from ml.models.sparse import on_device
from ml.tasks import Diagnosis


class Gcn(GraphModel):
    """H' = ReLU(D^-1/2 (A + I) D^-1/2 H W + b), blind to relations, and with no ReLU after the last layer.

    A cap makes edges one-way, so D counts incoming edges on the left and outgoing ones on the right.
    """

    presets = {"default": LayeredSettings(), "paper": LayeredSettings(**PUBLISHED, self_weight=0)}
    settings: LayeredSettings

    def __init__(self, task: Diagnosis, knowledge: Knowledge, settings: LayeredSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.layers = nn.ModuleList(nn.Linear(settings.size, settings.size) for _ in range(settings.depth))
        degrees = self.graph.degrees, np.bincount(self.graph.sources, minlength=self.graph.size)
        self._scales = (1 + np.stack(degrees)) ** -0.5

    def encoder(self, visits: sparse.csr_array) -> Encoder:
        near = Neighbourhood(self, visits)
        graph, hidden = near.graph, near.embeddings
        as_target, as_source = self._scales[:, near.concepts]
        weights = on_device(as_target[owners(graph.degrees)] * as_source[graph.sources], hidden)
        loops = on_device(as_target * as_source, hidden)[:, None]
        for layer in self.layers:
            output = layer(Table(hidden).sums(graph.sources, graph.starts, weights) + loops * hidden)
            hidden = (output if layer is self.layers[-1] else output.relu()).lerp(hidden, self.settings.self_weight)
        return near.static(hidden)

"""RGCN: Schlichtkrull et al., "Modeling Relational Data with Graph Convolutional Networks"."""

import numpy as np
import torch
from scipy import sparse
from torch import nn

from ml.knowledge import Knowledge
from ml.models.graph import PUBLISHED, GraphModel, LayeredSettings, Neighbourhood
from ml.models.sequence import Encoder
from ml.models.sparse import on_device
from ml.tasks import Diagnosis


class Rgcn(GraphModel):
    """h_o' = ReLU(W_0 h_o + b + sum over r of the mean over r's neighbours s of W_r h_s); no ReLU after the last."""

    presets = {"default": LayeredSettings(), "paper": LayeredSettings(**PUBLISHED, self_weight=0)}
    settings: LayeredSettings

    def __init__(self, task: Diagnosis, knowledge: Knowledge, settings: LayeredSettings) -> None:
        super().__init__(task, knowledge, settings)
        size, layers = settings.size, range(settings.depth)
        self.loops = nn.ModuleList(nn.Linear(size, size) for _ in layers)
        self.maps = nn.ParameterList(torch.randn(knowledge.relations, size, size) / size**0.5 for _ in layers)

    def encoder(self, visits: sparse.csr_array) -> Encoder:
        near = Neighbourhood(self, visits)
        hidden, alike = near.embeddings, np.diff(near.graph.bundles()[0])
        means = on_device(np.repeat(1 / alike, alike), hidden)
        for loop, maps in zip(self.loops, self.maps, strict=True):
            messages, places = near.messages(maps, hidden)
            output = loop(hidden) + messages.sums(places, near.graph.starts, means)
            hidden = (output if loop is self.loops[-1] else output.relu()).lerp(hidden, self.settings.self_weight)
        return near.static(hidden)

"""DG-RNN: Yin et al., "Domain Knowledge Guided Deep Learning with Electronic Health Records"."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.utils import softmax

from ml.arrays import offsets, owners
from ml.knowledge import Knowledge
from ml.models.graph import PUBLISHED, GraphModel, GraphSettings, Neighbourhood, Table
from ml.models.sequence import Encoder
from ml.models.sparse import on_device
from ml.tasks import Diagnosis


@dataclass(frozen=True, kw_only=True)
class DgRnnSettings(GraphSettings):
    hops: Literal[1] = 1


class DgRnn(GraphModel):
    """Its graph attention. In the state f, a concept o adds to its code a mean of its neighbours s, weighted by

    softmax over s of w . tanh(W_o e_o + W_r e_r + W_s e_s + W_f f + b)
    """

    presets = {"default": DgRnnSettings(), "paper": DgRnnSettings(**PUBLISHED, self_weight=0)}

    def __init__(self, task: Diagnosis, knowledge: Knowledge, settings: DgRnnSettings) -> None:
        super().__init__(task, knowledge, settings)
        size = settings.size
        self.relations = nn.Parameter(self.initial_embeddings(knowledge.relations))
        self.of_target = nn.Linear(size, size)
        self.of_relation, self.of_source, self.of_state = (nn.Linear(size, size, bias=False) for _ in range(3))
        self.score = nn.Linear(size, 1, bias=False)

    def encoder(self, visits: sparse.csr_array) -> Encoder:
        near = Neighbourhood(self, visits)
        graph, embeddings = near.graph, Table(near.embeddings)
        of_source, of_relation = Table(self.of_source(near.embeddings)), Table(self.of_relation(self.relations))

        def gains(shares: sparse.csr_array, states: Tensor | None) -> Tensor:
            edges, degrees = graph.edges_into(shares.indices)
            sources, rows = graph.sources[edges], on_device(owners(degrees), self.codes)
            queries = self.of_target(embeddings.take(shares.indices))
            if states is not None:
                queries = queries + self.of_state(states)[on_device(owners(np.diff(shares.indptr)), states)]
            keys = of_source.take(sources) + of_relation.take(graph.relations[edges])
            scores = self.score((queries.index_select(0, rows) + keys).tanh())[:, 0]
            weights = softmax(scores, rows, num_nodes=shares.nnz) * on_device(shares.data, scores)[rows]
            return (1 - self.settings.self_weight) * embeddings.sums(sources, offsets(degrees)[shares.indptr], weights)

        return near.stateful(near.code_sums, gains, 2 * self.settings.size * near.per_visit(graph.degrees))

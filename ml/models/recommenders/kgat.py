"""KGAT: Wang et al., "KGAT: Knowledge Graph Attention Network for Recommendation"."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.utils import softmax

from ml.arrays import Indices, offsets
from ml.knowledge import Knowledge
from ml.models.bpr import bpr
from ml.models.graph import Table
from ml.models.model import Shares
from ml.models.recommenders.graph_recommender import GraphRecommender, RecommenderSettings
from ml.models.sparse import SparseMatrix, on_device
from ml.ranges import Count, Positive, Share, Weight
from ml.tasks import TopN


@dataclass(frozen=True, kw_only=True)
class KgatSettings(RecommenderSettings):
    batch: Count = 16384
    learning_rate: Positive = 0.003
    weight_decay: Weight = 1e-3
    layers: Count = 1
    """Each after the first is half as wide as the one before."""
    dropout: Share = 0.0


class Kgat(GraphRecommender):
    """Patients join the graph, with an edge to each of their codes. A node h hears its neighbours t by relations r:

        n_h = sum over t of softmax(W_r x_t . tanh(W_r x_h + r)) x_t
        x_h <- LeakyReLU(W_1 (x_h + n_h)) + LeakyReLU(W_2 (x_h * n_h))

    and ends as its layers side by side. TransR trains W_r and r. As in the authors' code, the attention is
    renewed once an epoch and passes no gradient.
    """

    presets = dict.fromkeys(["default", "paper"], KgatSettings())
    settings: KgatSettings

    def __init__(self, task: TopN, knowledge: Knowledge, settings: KgatSettings) -> None:
        super().__init__(task, knowledge, settings)
        patients, codes = task.known.nonzero()
        had = np.stack([self.graph.entities + patients, np.full_like(codes, len(self.graph.predicates)), codes])
        edges = self.graph.both_ways(np.hstack([self.graph.triples, had]))
        self.edges = edges[:, np.argsort(edges[1], kind="stable")]
        self.maps = nn.Parameter(torch.eye(settings.size).repeat(len(self.relations), 1, 1))
        sizes = [settings.size, *(max(settings.size >> layer, 1) for layer in range(settings.layers))]
        self.sums, self.products = (
            nn.ModuleList(nn.Linear(*pair, bias=False) for pair in pairwise(sizes)) for _ in range(2)
        )
        self._drawn: list[SparseMatrix] = []

    def losses(self) -> Iterator[Shares | Tensor]:
        self._drawn = [self.attention()]
        for loss in super().losses():
            yield loss
            yield self.translation_loss()

    def ranking_loss(self, triples: Indices) -> Tensor:
        nodes = self.propagated(self._drawn[0])
        return bpr(self.rows(nodes, self.graph.entities + triples[0]), nodes, triples)

    def translation_loss(self) -> Tensor:
        nodes, count = self._nodes(), min(self.settings.batch // 4 + 1, self.edges.shape[1])
        tails, relations, heads = self.edges[:, torch.randint(self.edges.shape[1], (count,)).sort().values.numpy()]
        ends = np.stack([tails, torch.randint(len(nodes), (count,)).numpy()], axis=1)
        gaps = (self.rows(nodes, heads)[:, None] - self.rows(nodes, ends)).flatten(0, 1)
        twice = relations.repeat(2)
        misses = Table(self.maps).transform(gaps, twice) + self.rows(self.relations, twice)
        real, broken = misses.square().sum(dim=1).view(-1, 2).unbind(dim=1)
        return -functional.logsigmoid(broken - real).mean()

    @torch.no_grad()
    def attention(self) -> SparseMatrix:
        nodes, (tails, relations, heads), logits = self._nodes(), self.edges, []
        for relation, (start, stop) in enumerate(pairwise(offsets(np.bincount(relations)))):
            of_tails, of_heads = (self.rows(nodes, ends[start:stop]) @ self.maps[relation] for ends in (tails, heads))
            logits.append(of_heads.add_(self.relations[relation]).tanh_().mul_(of_tails).sum(dim=1))
        weights = softmax(torch.cat(logits), on_device(heads, nodes), num_nodes=len(nodes)).numpy(force=True)
        return SparseMatrix(sparse.csr_array((weights, (heads, tails)), (len(nodes), len(nodes)))).to(nodes)

    def propagated(self, attention: SparseMatrix) -> Tensor:
        layers = [nodes := self._nodes()]
        for of_sum, of_product in zip(self.sums, self.products, strict=True):
            heard = attention.times(nodes)
            nodes = functional.leaky_relu(of_sum(nodes + heard)) + functional.leaky_relu(of_product(nodes * heard))
            nodes = functional.dropout(nodes, self.settings.dropout, self.training)
            layers.append(functional.normalize(nodes))
        return torch.cat(layers, dim=1)

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        nodes = self.propagated(self.attention())
        items = nodes[: len(self.task.vocabulary)]
        return (self.rows(nodes, self.graph.entities + patients) @ items.T for patients in batches)

    def _nodes(self) -> Tensor:
        return torch.cat([self.entities, self.patients])

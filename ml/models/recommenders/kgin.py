"""KGIN: Wang et al., "Learning Intents behind Interactions with Knowledge Graph for Recommendation"."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Indices, incidence, row_means
from ml.knowledge import Knowledge
from ml.models.bpr import bpr
from ml.models.recommenders.graph_recommender import GraphRecommender, RecommenderSettings
from ml.models.sparse import SparseMatrix, weighted_sums
from ml.ranges import Count, Share, Weight
from ml.tasks import TopN

_TEMPERATURE = 0.2


@dataclass(frozen=True, kw_only=True)
class KginSettings(RecommenderSettings):
    weight_decay: Weight = 1e-2
    layers: Count = 1
    intents: Count = 4
    dropout: Share = 0.1
    independence_weight: Weight = 1e-4


class Kgin(GraphRecommender):
    """An intent k is a learned blend of the relations. Each layer is scaled to unit length, and all are added up:

    entities  x_e <- mean over its neighbours n, by relations r, of r * x_n
    patients  x_p <- (1 + sum over k of softmax(x_p . k) k) * mean over their codes i of x_i

    The 1 is the authors' code's. A contrastive loss keeps the intents apart.
    """

    presets = dict.fromkeys(["default", "paper"], KginSettings())
    settings: KginSettings

    def __init__(self, task: TopN, knowledge: Knowledge, settings: KginSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.blends = nn.Parameter(torch.randn(settings.intents, len(self.relations)))
        sources, relations, targets = self.graph.both_ways(self.graph.triples)
        self._sent, places = np.unique(np.stack([sources, relations]), axis=1, return_inverse=True)
        self.means = SparseMatrix(row_means(incidence(targets, places, (self.graph.entities, self._sent.shape[1]))))
        self._had = row_means(task.known)

    def ranking_loss(self, triples: Indices) -> Tensor:
        layers, intents = self._entity_layers(), functional.normalize(self._intents())
        overlap = -(intents @ intents.T / _TEMPERATURE).log_softmax(dim=1).diagonal().sum()
        ranking = bpr(self._people(triples[0], layers), layers.sum(dim=0), triples)
        return ranking + self.settings.independence_weight * overlap

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        layers = self._entity_layers()
        items = layers.sum(dim=0)[: len(self.task.vocabulary)]
        return (self._people(patients, layers) @ items.T for patients in batches)

    def _intents(self) -> Tensor:
        return self.blends.softmax(dim=1) @ self.relations

    def _entity_layers(self) -> Tensor:
        layers: list[Tensor] = [self.entities]
        relations = self.rows(self.relations, self._sent[1])
        for _ in range(self.settings.layers):
            layers.append(self._settled(self.means.times(relations * self.rows(layers[-1], self._sent[0]))))
        return torch.stack(layers)

    def _people(self, patients: Indices, layers: Tensor) -> Tensor:
        own, intents, had = self.rows(self.patients, patients), self._intents(), self._had[patients]
        wanted = 1 + (own @ intents.T).softmax(dim=1) @ intents
        return sum((self._settled(wanted * weighted_sums(had, layer)) for layer in layers[:-1]), start=own)

    def _settled(self, rows: Tensor) -> Tensor:
        return functional.normalize(functional.dropout(rows, self.settings.dropout, self.training))

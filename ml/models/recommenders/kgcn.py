"""KGCN: Wang et al., "Knowledge Graph Convolutional Networks for Recommender Systems"."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Indices, chunks, offsets
from ml.knowledge import Knowledge
from ml.models.diffkg.item_graph import sampled
from ml.models.recommenders.graph_recommender import GraphRecommender, RecommenderSettings
from ml.ranges import Count, Weight
from ml.tasks import TopN

_FLOATS_AT_ONCE = 1 << 21


@dataclass(frozen=True, kw_only=True)
class KgcnSettings(RecommenderSettings):
    size: Count = 32
    weight_decay: Weight = 1e-2
    neighbours: Count = 8


class Kgcn(GraphRecommender):
    """One hop, with the sum aggregator. Each item keeps a fixed sample of its neighbours n, by relations r:

    score(p, i) = x_p . tanh(W (x_i + sum over n of softmax(x_p . r) x_n) + b)
    """

    presets = dict.fromkeys(["default", "paper"], KgcnSettings())
    neighbours: Tensor
    """entity and relation x items x the sample"""

    def __init__(self, task: TopN, knowledge: Knowledge, settings: KgcnSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.mix = nn.Linear(settings.size, settings.size)
        lone = np.setdiff1d(np.arange(self.graph.items), self.graph.linked)
        loops = np.stack([lone, np.full_like(lone, len(self.relations) - 1), lone])
        messages = np.hstack([sampled(self.graph.all_messages, settings.neighbours), loops])
        counts = np.bincount(messages[2])
        places = offsets(counts)[:-1, None] + np.arange(settings.neighbours) % counts[:, None]
        self.register_buffer("neighbours", torch.from_numpy(messages[:2, np.argsort(messages[2])[places]]).contiguous())

    def ranking_loss(self, triples: Indices) -> Tensor:
        people, mapped = self.rows(self.patients, triples[0]), self.entities @ self.mix.weight.T
        sources, relations = self.rows(self.neighbours.transpose(0, 1), triples[1:].T).unbind(dim=2)
        weights = (people @ self.relations.T).gather(1, relations.flatten(1)).view_as(relations).softmax(dim=2)
        heard = functional.embedding_bag(
            sources.flatten(0, 1), mapped, mode="sum", per_sample_weights=weights.flatten(0, 1)
        )
        items = (self.rows(mapped, triples[1:].T) + heard.view(len(people), 2, -1) + self.mix.bias).tanh()
        liked, other = (items * people[:, None]).sum(dim=2).unbind(dim=1)
        return -(functional.logsigmoid(liked) + functional.logsigmoid(-other)).mean()

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        items, mapped = len(self.task.vocabulary), self.entities @ self.mix.weight.T
        sources, relations = self.neighbours[:, :items]
        messages = mapped[sources] + (mapped[:items] + self.mix.bias)[:, None]  # since the weights add up to one

        def of(patients: Indices) -> Tensor:
            people = self.rows(self.patients, patients)
            weights = (self.relations @ people.T)[relations].softmax(dim=1)
            return torch.bmm(messages.mT, weights).tanh_().mul_(people.T).sum(dim=1).T

        at_once = max(_FLOATS_AT_ONCE // (items * self.settings.size), 1)
        return (torch.cat([of(some) for some in chunks(patients, at_once)]) for patients in batches)

"""What KGCN, KGAT and KGIN share: DiffKG's graph, an embedding for each patient and entity, and training on pairs."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import torch
from annotated_types import Ge
from torch import Tensor, nn

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.models.bpr import training_triples
from ml.models.diffkg.code_edges import with_code_edges
from ml.models.diffkg.item_graph import ItemGraph
from ml.models.diffkg.settings import ItemGraphSettings
from ml.models.model import Model, Shares, averaged, batch_size, shuffled_batches
from ml.models.sparse import on_device
from ml.ranges import Count, Positive, Weight
from ml.tasks import Task, TopN


@dataclass(frozen=True, kw_only=True)
class RecommenderSettings(ItemGraphSettings):
    batch: Count = 8192
    """Pairs of a patient and one of their codes."""
    learning_rate: Positive = 0.01
    averaging: bool = True
    code_edges: Annotated[int, Ge(0)] = 8
    size: Count = 64
    weight_decay: Weight = 1e-5
    """Of the embeddings that a pair reads."""


class GraphRecommender(Model):
    tasks = ("topn",)
    task: TopN
    settings: RecommenderSettings

    def __init__(self, task: TopN, knowledge: Knowledge, settings: RecommenderSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.graph = ItemGraph.lifted(knowledge, settings.most_concepts)
        self.patients = self.embeddings(task.known.shape[0], 0.01)  # few pairs train each, so its start must not count
        self.entities = self.embeddings(self.graph.entities)
        self.relations = self.embeddings(2 * (len(self.graph.predicates) + 1))
        """The last two are not the graph's, and are the model's to use."""

    @classmethod
    def prepare(cls, task: Task, knowledge: Knowledge, settings: RecommenderSettings) -> Knowledge:
        return with_code_edges(task, knowledge, settings.code_edges)

    @property
    def scores_new_patients(self) -> bool:
        return False

    @property
    def edges_used(self) -> int:
        return self.graph.literature_edges

    def losses(self) -> Iterator[Shares | Tensor]:
        triples = training_triples(self.task.known)

        def loss(batch: Indices) -> Tensor:
            some = triples[:, batch]
            read = torch.cat([self.rows(self.patients, some[0]), self.rows(self.entities, some[1:].ravel())])
            return self.ranking_loss(some) + self.settings.weight_decay * read.square().sum() / len(batch)

        size = batch_size(self.settings.batch, triples.shape[1], fewest_steps=16, least=1)
        return (averaged(batch, loss) for batch in shuffled_batches(triples.shape[1], size))

    @abstractmethod
    def ranking_loss(self, triples: Indices) -> Tensor: ...

    def embeddings(self, count: int, scale: float = 0.1) -> nn.Parameter:
        return nn.Parameter(scale * torch.randn(count, self.settings.size))

    @staticmethod
    def rows(table: Tensor, places: Indices) -> Tensor:
        return table.index_select(0, on_device(places.ravel(), table)).view(*places.shape, *table.shape[1:])

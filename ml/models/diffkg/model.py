"""DiffKG on the top-N task."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.models.diffkg.base import DenoisingModel
from ml.models.diffkg.contrast import contrast
from ml.models.diffkg.propagation import Propagation
from ml.models.diffkg.settings import PAPER, DiffKgSettings
from ml.models.model import shuffled_batches
from ml.tasks import TopN


class DiffKg(DenoisingModel):
    tasks = ("topn",)
    presets = {"default": DiffKgSettings(), "paper": PAPER}
    settings: DiffKgSettings

    def __init__(self, task: TopN, knowledge: Knowledge, settings: DiffKgSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.interactions = self.baskets
        self.propagation = Propagation(self.interactions, settings.size)

    @property
    def scores_new_patients(self) -> bool:
        return False

    def task_losses(self) -> Iterator[Tensor]:
        triples = self.training_triples()
        for batch in shuffled_batches(triples.shape[1], self.settings.batch):
            yield self.recommendation_loss(triples[:, batch], self.drawn_denoised, self.drawn_original)

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        items, halfway = self.propagation(self.code_embeddings()[:, None])
        items = items[: len(self.task.vocabulary), 0]
        return (self.propagation.of_patients(patients, halfway)[:, 0] @ items.T for patients in batches)

    def basket_embeddings(self) -> Tensor:
        return self.propagation.patients.detach()

    def training_triples(self) -> Indices:
        """patient, item and an item that the patient lacks x training pairs"""
        patients, items = self.interactions.nonzero()
        has_choice = np.diff(self.interactions.indptr)[patients] < self.graph.items
        triples = np.stack([patients, items, items])[:, has_choice].astype(np.int64)
        redraw = np.arange(triples.shape[1])
        while len(redraw):
            triples[2, redraw] = torch.randint(self.graph.items, (len(redraw),)).numpy()
            redraw = redraw[self.interactions[triples[0, redraw], triples[2, redraw]] > 0]
        return triples

    def recommendation_loss(self, triples: Indices, denoised: Tensor, original: Tensor) -> Tensor:
        """BPR on the denoised graph's view + lambda_1 contrast with the original's + lambda_2 |weights|^2."""
        settings, (patients, positives, negatives) = self.settings, triples
        items, halfway = self.propagation(torch.stack([self.aggregation(denoised), self.aggregation(original)], dim=1))
        if settings.contrast_pool is None:
            everyone = self.propagation.of_patients(np.arange(self.interactions.shape[0]), halfway)
            people = everyone.index_select(0, self._tensor(patients))
            contrast = self._contrast(everyone, patients) + self._contrast(items, positives)
        else:
            people = self.propagation.of_patients(patients, halfway[:, :1])
            some_patients, some_items = (pd.unique(side)[: settings.contrast_pool] for side in (patients, positives))
            contrast = self._contrast(self.propagation.of_patients(some_patients, halfway))
            contrast = contrast + self._contrast(items.index_select(0, self._tensor(some_items)))
        liked, other = (items[:, 0].index_select(0, self._tensor(side)) for side in (positives, negatives))
        bpr = -functional.logsigmoid((people[:, 0] * (liked - other)).sum(dim=1)).mean()
        weights = [*self.aggregation.parameters(), *self.propagation.parameters()]
        decay = sum(weight.flatten() @ weight.flatten() for weight in weights)
        return bpr + settings.contrast_weight * contrast + settings.weight_decay * decay

    def _contrast(self, views: Tensor, anchors: Indices | None = None) -> Tensor:
        return contrast(views, self.settings.temperature, None if anchors is None else self._tensor(anchors))

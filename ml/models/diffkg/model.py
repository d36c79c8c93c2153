"""DiffKG on the top-N task."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.models.bpr import bpr, training_triples
from ml.models.diffkg.base import DenoisingModel
from ml.models.diffkg.contrast import contrast
from ml.models.diffkg.pairs import PairTables
from ml.models.diffkg.propagation import Links, Propagation
from ml.models.diffkg.reranker import Reranker
from ml.models.diffkg.settings import PAPER, DiffKgSettings
from ml.models.model import Shares, averaged, shuffled_batches
from ml.tasks import TopN

_SGL_SHARE, _SGL_WEIGHT = 0.9, 0.1


class DiffKg(DenoisingModel):
    tasks = ("topn",)
    presets = {"default": DiffKgSettings(), "paper": PAPER}
    settings: DiffKgSettings

    def __init__(self, task: TopN, knowledge: Knowledge, settings: DiffKgSettings) -> None:
        super().__init__(task, knowledge, settings)
        if self.scores_new_patients:
            self.reranker = Reranker(task, settings)
        else:
            self.links = Links(self.baskets, share=float(settings.collaborative != "mf"))
            self.propagation = Propagation(self.baskets.shape[0], settings.size)

    @property
    def scores_new_patients(self) -> bool:
        return self.settings.collaborative == "reranker"

    @property
    def gives_probabilities(self) -> bool:
        return self.scores_new_patients

    def task_losses(self) -> Iterator[Shares]:
        return self._reranking_losses() if self.scores_new_patients else self._pairwise_losses()

    def _reranking_losses(self) -> Iterator[Shares]:
        profiles = self.reranker.training_profiles()

        def loss(tables: PairTables, patients: Indices) -> Tensor:
            embeddings = self.code_embeddings()
            return self.reranker.loss(profiles.only(patients), tables, embeddings) + self.code_contrast(embeddings)

        for patients, tables in self.reranker.training_batches():
            yield averaged(patients, partial(loss, tables))

    def _pairwise_losses(self) -> Iterator[Shares]:
        triples, views = training_triples(self.baskets), 2 * (self.settings.collaborative == "sgl")
        thinned = [Links(self.baskets, _SGL_SHARE).to(self.propagation.patients) for _ in range(views)]

        def loss(batch: Indices) -> Tensor:
            return self.recommendation_loss(triples[:, batch], self.drawn_denoised, self.drawn_original, thinned)

        return (averaged(batch, loss) for batch in shuffled_batches(triples.shape[1], self.settings.batch))

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        if self.scores_new_patients:
            return self.reranker.probabilities(batches, self.code_embeddings())
        items, halfway = self.propagation(self.links, self.code_embeddings()[:, None])
        items = items[: len(self.task.vocabulary), 0]
        return (self.propagation.of_patients(self.links, patients, halfway)[:, 0] @ items.T for patients in batches)

    def basket_embeddings(self) -> Tensor:
        return super().basket_embeddings() if self.scores_new_patients else self.propagation.patients.detach()

    def recommendation_loss(
        self, triples: Indices, denoised: Tensor, original: Tensor, thinned: Sequence[Links] = ()
    ) -> Tensor:
        """BPR on the denoised graph's view + lambda_1 contrast with the original's + lambda_2 |weights|^2.

        SGL adds a contrast between the views through two `thinned` sets of interactions.
        """
        settings, patients = self.settings, triples[0]
        views = torch.stack([self.aggregation(denoised), self.aggregation(original)], dim=1)
        items, halfway = self.propagation(self.links, views)
        loss = bpr(self.propagation.of_patients(self.links, patients, halfway[:, :1])[:, 0], items[:, 0], triples)
        if settings.contrast_weight:
            loss = loss + settings.contrast_weight * self._contrast([(self.links, items, halfway)], triples)
        if thinned:
            spread = [(links, *self.propagation.forward(links, views[:, :1])) for links in thinned]
            loss = loss + _SGL_WEIGHT * self._contrast(spread, triples)
        weights = [*self.aggregation.parameters(), *self.propagation.parameters()]
        return loss + settings.weight_decay * sum(weight.flatten() @ weight.flatten() for weight in weights)

    def _contrast(self, spread: list[tuple[Links, Tensor, Tensor]], triples: Indices) -> Tensor:
        """Of patients and of items, between the two views that these propagations hold among them."""
        pool, temperature = self.settings.contrast_pool, self.settings.temperature
        patients = np.arange(self.baskets.shape[0]) if pool is None else pd.unique(triples[0])[:pool]
        people = torch.cat([self.propagation.of_patients(links, patients, halfway) for links, _, halfway in spread], 1)
        items = torch.cat([items for _, items, _ in spread], dim=1)
        if pool is None:
            return contrast(people, temperature, triples[0]) + contrast(items, temperature, triples[1])
        some_items = items.index_select(0, self._tensor(pd.unique(triples[1])[:pool]))
        return contrast(people, temperature) + contrast(some_items, temperature)

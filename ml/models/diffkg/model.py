"""DiffKG's two alternating objectives: denoise the graph, then recommend through it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from ml.arrays import Indices, row_means
from ml.knowledge import Knowledge
from ml.models.diffkg.aggregation import Aggregation
from ml.models.diffkg.diffusion import Diffusion
from ml.models.diffkg.item_graph import ItemGraph
from ml.models.diffkg.propagation import Propagation
from ml.models.diffkg.settings import PAPER, DiffKgSettings
from ml.models.model import Model, shuffled_batches
from ml.models.sparse import on_device, weighted_sums
from ml.tasks import Fold, TopN

_ROWS_AT_ONCE = 2048


class DiffKg(Model):
    tasks = ("topn",)
    presets = {"default": DiffKgSettings(), "paper": PAPER}
    settings: DiffKgSettings
    chosen: Tensor
    """For each linked item, the top k entities of its denoised row. This is the denoised graph."""
    chosen_scores: Tensor
    edge_scores: Tensor
    """The denoised value of each entry of the adjacency matrix."""

    def __init__(self, task: TopN, knowledge: Knowledge, settings: DiffKgSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.graph = graph = ItemGraph.lifted(knowledge, settings.most_concepts)
        self.interactions = task.truth(Fold.TRAIN)[:, task.vocabulary]
        patients_of_items = self.interactions.T.tocsr()
        self._patients_of_items = row_means(patients_of_items) if settings.ckgc_averages else patients_of_items
        relations = 2 * (graph.predicates + 1)
        self.aggregation = Aggregation(graph.items, graph.entities, relations, settings.size, settings.dropout)
        self.propagation = Propagation(self.interactions, settings.size)
        self.diffusion = Diffusion(
            graph.entities, settings.denoiser_size, settings.steps, settings.least_noise, settings.most_noise
        )
        shape = len(graph.linked), min(settings.top_k, graph.entities - 1)
        self.register_buffer("chosen", torch.zeros(shape, dtype=torch.int64))
        self.register_buffer("chosen_scores", torch.zeros(shape))
        self.register_buffer("edge_scores", torch.zeros(graph.adjacency.nnz))

    @property
    def scores_new_patients(self) -> bool:
        return False

    @property
    def edges_used(self) -> int:
        return int(self.graph.messages(self.graph.triples).shape[1])

    def losses(self) -> Iterator[Tensor]:
        through_patients = self.items_through_patients()
        for batch in shuffled_batches(len(self.graph.linked), self.settings.denoiser_batch):
            yield self.denoising_loss(self.graph.linked[batch], through_patients)
        self.rebuild()
        denoised, original = self.denoised_messages(), self._tensor(self.graph.messages(self.graph.triples))
        denoised = denoised[:, torch.rand(denoised.shape[1], device=denoised.device) < self.settings.edge_keep]
        triples = self.training_triples()
        for batch in shuffled_batches(triples.shape[1], self.settings.batch):
            yield self.recommendation_loss(triples[:, batch], denoised, original)

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        items, halfway = self.propagation(self.aggregation(self.denoised_messages())[:, None])
        return (self.propagation.of_patients(patients, halfway)[:, 0] @ items[:, 0].T for patients in batches)

    def items_through_patients(self) -> Tensor:
        """A^T E_p"""
        return weighted_sums(self._patients_of_items, self.propagation.patients.detach())

    def denoising_loss(self, items: Indices, through_patients: Tensor) -> Tensor:
        """(1 - lambda_0) ELBO + lambda_0 CKGC, where CKGC = |(A xhat^T)^T E_p - E_i|^2 trains the denoiser alone."""
        elbo, estimates = self.diffusion.elbo(self._tensor(self.graph.adjacency[items].toarray()))
        embeddings = self.aggregation.entities.detach()[self._tensor(items)]
        ckgc = functional.mse_loss(estimates[:, : self.graph.items] @ through_patients, embeddings)
        return elbo.lerp(ckgc, self.settings.ckgc_weight)

    @torch.no_grad()
    def rebuild(self) -> None:
        """Add noise to each linked item's row, run the reverse chain, and keep the top k entities."""
        for start in range(0, len(self.graph.linked), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            items = self.graph.linked[part]
            rows = self._tensor(self.graph.adjacency[items].toarray())
            last_step = self._tensor(np.full_like(items, self.settings.steps - 1))
            denoised = self.diffusion.reverse(self.diffusion.corrupt(rows, last_step))
            first, last = self.graph.adjacency.indptr[[items[0], items[-1] + 1]]
            self.edge_scores[first:last] = denoised[rows > 0]
            denoised.scatter_(1, self._tensor(items)[:, None], -torch.inf)
            self.chosen_scores[part], self.chosen[part] = denoised.topk(self.chosen.shape[1])

    def denoised_messages(self) -> Tensor:
        kept, added = self.graph.rebuilt(self.chosen.numpy(force=True))
        return self._tensor(self.graph.messages(np.hstack([self.graph.triples[:, kept], added])))

    def denoised_triples(self) -> pd.DataFrame:
        """Every triple that was kept, dropped or added, with the higher of the scores that its ends gave it."""
        graph, chosen = self.graph, self.chosen.numpy(force=True)
        kept, added = graph.rebuilt(chosen)
        pairs = [graph.pair(*graph.adjacency.nonzero()), graph.pair(graph.linked[:, None], chosen).ravel()]
        scores = torch.cat([self.edge_scores, self.chosen_scores.flatten()]).numpy(force=True)
        best = pd.Series(scores).groupby(np.concatenate(pairs)).max()
        subjects, predicates, objects = np.hstack([graph.triples, added])
        return pd.DataFrame({
            "subject": subjects,
            "predicate": predicates,
            "object": objects,
            "score": best[graph.pair(subjects, objects)].to_numpy(),
            "status": [*np.where(kept, "kept", "dropped").tolist(), *["added"] * added.shape[1]],
        })  # fmt: skip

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
        """InfoNCE: among all rows' denoised views, an anchor's original view should find its own. Default: all rows."""
        denoised, original = functional.normalize(views, dim=2).unbind(dim=1)
        rows = self._tensor(np.arange(len(views)) if anchors is None else anchors)
        return functional.cross_entropy(original.index_select(0, rows) / self.settings.temperature @ denoised.T, rows)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return on_device(array, self.propagation.patients)

"""DiffKG's graph side, which is the same for every task."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Indices, chunks, row_means
from ml.knowledge import Knowledge
from ml.models.diffkg.aggregation import Aggregation
from ml.models.diffkg.code_edges import with_code_edges
from ml.models.diffkg.contrast import contrast
from ml.models.diffkg.diffusion import Diffusion, noise_levels
from ml.models.diffkg.item_graph import ItemGraph, sampled
from ml.models.diffkg.settings import GraphSettings
from ml.models.model import Model, Shares, averaged, shuffled_batches
from ml.models.sparse import dense, on_device, weighted_sums
from ml.starts import start_from
from ml.tasks import Task

ADDED_PREDICATE = "SUGGESTED_BY_MODEL"
_CELLS_AT_ONCE = 1 << 24  # of dense rows, so that memory does not grow with items x entities


class DenoisingModel(Model):
    """An epoch trains the denoiser, rebuilds the graph with it, and then trains the task through that graph.

    The items are the task's readable codes. A subclass gives `task_losses` and `scores`, over `code_embeddings`.
    """

    settings: GraphSettings
    chosen: Tensor
    """For each linked item, the top k entities of its denoised row. This is the denoised graph."""
    chosen_scores: Tensor
    edge_scores: Tensor
    """The denoised value of each entry of the adjacency matrix."""

    def __init__(self, task: Task, knowledge: Knowledge, settings: GraphSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.graph = graph = ItemGraph.lifted(knowledge, settings.most_concepts)
        relations = 2 * (len(graph.predicates) + 1)
        self.aggregation = Aggregation(graph.items, graph.entities, relations, settings.size, settings.dropout)
        if settings.denoise:
            levels = noise_levels(settings.schedule, settings.steps, settings.least_noise, settings.most_noise)
            self.diffusion = Diffusion(graph.entities, settings.denoiser_size, levels, settings.reverse_steps)
            shape = len(graph.linked), min(settings.top_k, graph.entities - 1)
            self.register_buffer("chosen", torch.zeros(shape, dtype=torch.int64))
            self.register_buffer("chosen_scores", torch.zeros(shape))
            self.register_buffer("edge_scores", torch.zeros(graph.adjacency.nnz))

    @classmethod
    def prepare(cls, task: Task, knowledge: Knowledge, settings: GraphSettings) -> Knowledge:
        return with_code_edges(task, knowledge, settings.code_edges)

    @property
    def edges_used(self) -> int:
        return self.graph.literature_edges

    def scoring_parameters(self) -> Iterator[nn.Parameter]:
        return (weights for name, weights in self.named_parameters() if not name.startswith("diffusion."))

    def start_from(self, starts: np.ndarray) -> None:
        start_from(self.aggregation.entities, starts)

    def losses(self) -> Iterator[Shares]:
        if self.settings.denoise:
            loss = partial(self.denoising_loss, through_patients=self.items_through_patients())
            for batch in shuffled_batches(len(self.graph.linked), min(self.settings.denoiser_batch, self._most_rows)):
                yield averaged(self.graph.linked[batch], loss)
            self.rebuild()
        self.draw_edges()
        yield from self.task_losses()

    @abstractmethod
    def task_losses(self) -> Iterator[Shares]:
        """The rest of an epoch, once the graph is rebuilt."""

    def code_embeddings(self) -> Tensor:
        """readable codes x size, through the denoised graph: in training, through this epoch's share of it."""
        embeddings: Tensor = self.aggregation(self.drawn_denoised if self.training else self.denoised_messages())
        return embeddings

    def original_embeddings(self) -> Tensor:
        """The other view of a training step, through the graph as it was given."""
        embeddings: Tensor = self.aggregation(self.drawn_original)
        return embeddings

    def code_contrast(self, embeddings: Tensor) -> Tensor:
        """lambda_1 InfoNCE between these `code_embeddings` and the original graph's, among a random pool of codes."""
        if not self.settings.contrast_weight:
            return embeddings.new_zeros(())
        pool = self._tensor(torch.randperm(len(embeddings))[: self.settings.contrast_pool].numpy())
        views = torch.stack([embeddings, self.original_embeddings()], dim=1).index_select(0, pool)
        return self.settings.contrast_weight * contrast(views, self.settings.temperature)

    def draw_edges(self) -> None:
        """Choose the messages that an epoch trains on, of the denoised graph and of the original."""
        denoised = self.denoised_messages()
        self.drawn_denoised = denoised[
            :, torch.rand(denoised.shape[1], device=denoised.device) < self.settings.edge_keep
        ]
        self.drawn_original = self._tensor(sampled(self.graph.all_messages, self.settings.original_neighbours))

    @cached_property
    def baskets(self) -> sparse.csr_array:
        """The training baskets x items"""
        return self.task.training_baskets[:, self.task.readable]

    def basket_embeddings(self) -> Tensor:
        """E_p, where patients have no embedding of their own: the mean of their items'."""
        return weighted_sums(row_means(self.baskets), self.aggregation.entities.detach())

    def items_through_patients(self) -> Tensor:
        """A^T E_p"""
        of_items = self.baskets.T.tocsr()
        return weighted_sums(row_means(of_items) if self.settings.ckgc_averages else of_items, self.basket_embeddings())

    def denoising_loss(self, items: Indices, through_patients: Tensor) -> Tensor:
        """(1 - lambda_0) ELBO + lambda_0 CKGC, where CKGC = |(A xhat^T)^T E_p - E_i|^2 trains the denoiser alone."""
        elbo, estimates = self.diffusion.elbo(self._rows(items))
        embeddings = self.aggregation.entities.detach()[self._tensor(items)]
        ckgc = functional.mse_loss(estimates[:, : self.graph.items] @ through_patients, embeddings)
        return elbo.lerp(ckgc, self.settings.ckgc_weight)

    @torch.no_grad()
    def rebuild(self) -> None:
        """Add noise to each linked item's row, run the reverse chain, and keep the top k entities."""
        graph, last_step = self.graph, self._tensor(np.array([self.settings.steps - 1]))
        parts = chunks(np.arange(len(graph.linked)), self._most_rows)
        noisy = (self.diffusion.corrupt(self._rows(graph.linked[part]), last_step) for part in parts)
        for part, denoised in zip(parts, self.diffusion.reverse(noisy), strict=True):
            items = graph.linked[part]
            first, last = graph.adjacency.indptr[[items[0], items[-1] + 1]]
            self.edge_scores[first:last] = denoised[tuple(map(self._tensor, graph.adjacency[items].nonzero()))]
            denoised.scatter_(1, self._tensor(items)[:, None], -torch.inf)
            self.chosen_scores[part], self.chosen[part] = denoised.topk(self.chosen.shape[1])

    def denoised_messages(self) -> Tensor:
        if not self.settings.denoise:
            return self._tensor(self.graph.all_messages)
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

    def denoised_edges(self) -> list[tuple[str, str, pd.DataFrame]]:
        """`denoised_triples` to write back, by whether they start and end at "codes" or "concepts".

        `start` and `end` are positions among the cohort's codes or the run's concepts.
        """
        if not self.settings.denoise:
            return []
        triples = self.denoised_triples()
        positions = np.concatenate([self.task.readable, self.graph.concepts])
        node_sets = np.repeat(["codes", "concepts"], [self.graph.items, len(self.graph.concepts)])
        subjects, objects = triples.pop("subject"), triples.pop("object")
        predicates = pd.Index([*self.graph.predicates, ADDED_PREDICATE])[triples["predicate"]]
        table = triples.assign(start=positions[subjects], end=positions[objects], predicate=predicates)
        return [
            (starts, ends, part) for (starts, ends), part in table.groupby([node_sets[subjects], node_sets[objects]])
        ]

    @property
    def _most_rows(self) -> int:
        return max(_CELLS_AT_ONCE // self.graph.entities, 1)

    def _rows(self, items: Indices) -> Tensor:
        return dense(self.graph.adjacency[items], self.aggregation.entities)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return on_device(array, self.aggregation.entities)

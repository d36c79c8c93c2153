"""Next-visit models: an encoder makes a vector of each visit, and a backbone follows them through time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from ml.arrays import Indices, chunks, offsets, owners, spans
from ml.knowledge import Knowledge
from ml.models.backbones import BACKBONES, Memory
from ml.models.model import Model, Settings, shuffled_batches
from ml.models.sparse import on_device, weighted_sums
from ml.ranges import Count, Share
from ml.tasks import Diagnosis, Fold

Encoder = Callable[[slice, Tensor | None], Tensor]
"""From some of a batch's visits and the states before them (None at first visits) to a vector for each."""

_MOST_REREAD = 20_000
"""Some backbones reread the history at each visit. Past so many patients x visits squared, that work is not kept for
the gradient but done again."""


@dataclass(frozen=True, kw_only=True)
class SequenceSettings(Settings):
    sorted_batches: Count = 8
    """So many batches at a time trade patients to even out their histories, since the longest sets a batch's cost."""
    backbone: str = "lstm"
    size: Count = 128
    dropout: Share = 0.3
    softmax: bool = False
    """The paper's output: a softmax over the codes, where we give each code a probability of its own."""


PAPER = SequenceSettings(
    batch=16, sorted_batches=1, learning_rate=0.0005, size=64, dropout=0.5, softmax=True, patience=10
)


class SequenceModel(Model):
    """By itself, a bare backbone over each visit's summed code embeddings. A knowledge model overrides `encoder`."""

    tasks = ("diagnosis",)
    presets = {"default": SequenceSettings(), "paper": PAPER}
    settings: SequenceSettings
    mean_gap: Tensor

    def __init__(self, task: Diagnosis, knowledge: Knowledge, settings: SequenceSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.inputs = task.diagnoses[:, task.vocabulary]
        self.targets = task.labels[:, task.vocabulary]
        self.codes = nn.Parameter(self.initial_embeddings(len(task.vocabulary)))
        self.backbone = BACKBONES[settings.backbone](settings.size)
        gaps = task.cohort.gaps[task.cases(task.patients(Fold.TRAIN))]
        mean_gap = float(gaps[gaps > 0].mean()) if gaps.any() else 1.0
        self.register_buffer("mean_gap", torch.tensor(mean_gap), persistent=self.backbone.reads_time)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(settings.size, len(task.vocabulary))
        if not settings.softmax:
            # Starting from each code's base rate saves the first epochs.
            labelled = self.targets[task.cases(task.patients(Fold.TRAIN))]
            rates = (labelled.sum(axis=0) + 0.5) / (np.count_nonzero(np.diff(labelled.indptr)) + 1)
            self.output.bias.data = torch.logit(on_device(rates, self.codes))

    def initial_embeddings(self, count: int) -> Tensor:
        return torch.empty(count, self.settings.size).uniform_(-1, 1)

    def encoder(self, visits: sparse.csr_array) -> Encoder:
        """Do the work that a batch of visits (x the vocabulary) can share."""
        sums = weighted_sums(visits, self.codes)
        return lambda rows, states: sums[rows]

    def states(self, patients: Indices, lengths: Indices) -> Tensor:
        """The state after each of the first `lengths` visits, patient by patient."""
        step = spans(np.zeros_like(lengths), lengths)
        # Step by step, longest history first: the patients who go on are always the first rows.
        order = np.lexsort([-np.repeat(lengths, lengths), step])
        visits = spans(self.task.cohort.first_visits[patients], lengths)[order]
        encode = self.encoder(self.inputs[visits])
        gaps = on_device(self.task.cohort.gaps[visits, None], self.codes) / self.mean_gap
        states: list[Tensor] = []
        memory: Memory = ()
        for start, stop in pairwise(offsets(np.bincount(step))):
            rows, count = slice(start, stop), stop - start
            vectors = self.dropout(encode(rows, states[-1][:count] if states else None))
            is_large = torch.is_grad_enabled() and count * len(states) ** 2 > _MOST_REREAD
            advance = partial(checkpoint, self.backbone, use_reentrant=False) if is_large else self.backbone
            state, memory = advance(vectors, gaps[rows], tuple(part[:count] for part in memory))
            states.append(state)
        return torch.cat(states).index_select(0, on_device(np.argsort(order), self.codes))

    def loss(self, patients: Indices) -> Tensor:
        """Equation 10, averaged over patients. A next visit with no code to predict teaches nothing, and is skipped."""
        counts = self.task.cohort.visit_counts[patients]
        logits = self.output(self.dropout(self.states(patients, counts - 1)))
        targets = self.targets[spans(self.task.cohort.first_visits[patients], counts - 1)]
        weights = on_device((np.diff(targets.indptr) > 0) / counts[owners(counts - 1)] / len(patients), logits)
        truth = on_device(targets.toarray(), logits)
        if self.settings.softmax:
            errors = functional.binary_cross_entropy(logits.softmax(dim=1), truth, reduction="none")
        else:
            errors = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
        return errors.sum(dim=1) @ weights

    def losses(self) -> Iterator[Tensor]:
        patients, size = self.task.patients(Fold.TRAIN), self.settings.batch
        for pool in shuffled_batches(len(patients), size * self.settings.sorted_batches):
            ordered = patients[pool][np.argsort(self.task.cohort.visit_counts[patients[pool]], kind="stable")]
            batches = chunks(ordered, size)
            for turn in torch.randperm(len(batches)).tolist():
                yield self.loss(batches[turn])

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        for patients in batches:
            logits = self.output(self.states(patients, self.task.cohort.visit_counts[patients]))
            yield logits.softmax(dim=1) if self.settings.softmax else logits.sigmoid()


def _bare(backbone: str) -> type[Model]:
    class Bare(SequenceModel):
        presets = {"default": SequenceSettings(backbone=backbone), "paper": replace(PAPER, backbone=backbone)}

    return Bare


BARE_MODELS = {name: _bare(name) for name in BACKBONES}

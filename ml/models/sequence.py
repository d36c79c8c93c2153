"""Next-visit models: an encoder makes a vector of each visit, and a backbone follows them through time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from ml.arrays import Indices, chunks, offsets, spans
from ml.knowledge import Knowledge
from ml.models.backbones import BACKBONES, Memory
from ml.models.history_head import EMBEDDING_SCALE, Charts, HistoryHead, Question
from ml.models.model import Model, Settings, Shares, added, averaged, batch_size, shuffled_batches
from ml.models.sparse import dense, on_device, weighted_sums
from ml.ranges import Count, Positive, Share, Weight
from ml.starts import Start, start_from
from ml.tasks import Diagnosis, Fold

Encoder = Callable[[slice, Tensor | None], Tensor]
"""From some of a batch's visits and the states before them (None at first visits) to a vector for each."""

_MOST_REREAD = 20_000
"""Some backbones reread the history at each visit. Past so many patients x visits squared, that work is not kept for
the gradient but done again."""
_SORTED_ON_A_GPU = 16
_HIDDEN_SHARE = 1 / 3


@dataclass(frozen=True, kw_only=True)
class SequenceSettings(Settings):
    epochs: Count = 30
    patience: Count = 3
    batch: Count = 384
    """Patients, at most."""
    learning_rate: Positive = 0.01
    decay: Weight = added(0.15, formerly=0.0)
    averaging: bool = added(True, formerly=False)
    epsilon: Positive = added(1e-3, formerly=1e-8)
    sorted_batches: Count | None = None
    """So many batches at a time trade patients to even out their histories. By default 1, and 16 on a GPU, where the
    longest history sets a batch's cost."""
    backbone: str = "lstm"
    size: Count = 64
    start: Start = added("random", formerly="random")
    dropout: Share = 0.4
    head: Literal["history", "linear"] = added("history", formerly="linear")
    """Ours, or the paper's linear layer on the state."""
    softmax: bool = False
    """The paper's output: a softmax over the codes, where we give each code a probability of its own."""
    backwards: bool = added(True, formerly=False)
    """With our head, also learn to tell each visit from those after it."""
    hidden_weight: Weight = added(1.0, formerly=0.0)
    """With our head, the weight of learning to tell some of a visit's diagnoses from the rest of that visit."""


PAPER = SequenceSettings(
    epochs=100, patience=10, batch=16, learning_rate=0.0005, decay=0.0, averaging=False, epsilon=1e-8, dropout=0.5,
    head="linear", softmax=True, backwards=False, hidden_weight=0.0, sorted_batches=1,
)  # fmt: skip


class SequenceModel(Model):
    """By itself, a bare backbone over each visit's summed code embeddings. A knowledge model overrides `encoder`."""

    tasks = ("diagnosis",)
    presets = {"default": SequenceSettings(), "paper": PAPER}
    task: Diagnosis
    settings: SequenceSettings
    mean_gap: Tensor

    def __init__(self, task: Diagnosis, knowledge: Knowledge, settings: SequenceSettings) -> None:
        super().__init__(task, knowledge, settings)
        self.inputs, self._records = task.diagnoses[:, task.vocabulary], task.cohort.records[:, task.readable]
        self._labels, self._with_recodings = task.labels[:, task.vocabulary], task.cohort.implied[:, task.readable]
        self.codes = nn.Parameter(self.initial_embeddings(len(task.vocabulary)))
        self.backbone = BACKBONES[settings.backbone](settings.size)
        gaps = task.cohort.gaps[task.cases(task.patients(Fold.TRAIN))]
        mean_gap = float(gaps[gaps > 0].mean()) if gaps.any() else 1.0
        self.register_buffer("mean_gap", torch.tensor(mean_gap), persistent=self.backbone.reads_time)
        self.dropout = nn.Dropout(settings.dropout)
        self._is_ours = settings.head == "history"
        self.output = HistoryHead(task, settings.size, settings.dropout) if self._is_ours else self._linear_head()

    def _linear_head(self) -> nn.Module:
        head = nn.Linear(self.settings.size, len(self.codes))
        if not self.settings.softmax:  # starting from each code's base rate saves the first epochs
            head.bias.data = torch.logit(on_device(self.task.base_rates, self.codes))
        return head

    @property
    def watched(self) -> str:
        """Late in training, precision@10 moves less from epoch to epoch than its own noise."""
        return "ndcg@30" if self._is_ours else super().watched

    def initial_embeddings(self, count: int) -> Tensor:
        empty = torch.empty(count, self.settings.size)
        return empty.normal_(std=EMBEDDING_SCALE) if self.settings.head == "history" else empty.uniform_(-1, 1)

    def start_from(self, starts: np.ndarray) -> None:
        start_from(self.codes, starts[: len(self.codes)])
        if isinstance(self.output, HistoryHead):
            start_from(self.output.context, starts[len(self.codes) :])

    def encoder(self, visits: sparse.csr_array) -> Encoder:
        """Do the work that a batch of visits (x the vocabulary) can share."""
        sums = weighted_sums(visits, self.codes)
        return lambda rows, states: sums[rows]

    def states(self, patients: Indices, lengths: Indices) -> Tensor:
        """The state after each of the first `lengths` visits, patient by patient."""
        return self._follow(spans(self.task.cohort.first_visits[patients], lengths), lengths)[1]

    def _follow(self, visits: Indices, lengths: Indices) -> tuple[Tensor, Tensor]:
        """Each visit's vector and the state after it, along histories of these lengths."""
        step = spans(np.zeros_like(lengths), lengths)
        # Step by step, longest history first: the patients who go on are always the first rows.
        order = np.lexsort([-np.repeat(lengths, lengths), step])
        encode = self.encoder(self.inputs[visits[order]])
        times = self.task.cohort.times[visits]
        gaps = abs(np.diff(times, prepend=0.0)) * (step > 0)
        scaled_gaps = on_device(gaps[order, None], self.codes) / self.mean_gap
        vectors: list[Tensor] = []
        states: list[Tensor] = []
        memory: Memory = ()
        for start, stop in pairwise(offsets(np.bincount(step))):
            rows, count = slice(start, stop), stop - start
            vectors.append(encode(rows, states[-1][:count] if states else None))
            is_large = torch.is_grad_enabled() and count * len(states) ** 2 > _MOST_REREAD
            advance = partial(checkpoint, self.backbone, use_reentrant=False) if is_large else self.backbone
            state, memory = advance(self.dropout(vectors[-1]), scaled_gaps[rows], tuple(m[:count] for m in memory))
            states.append(state)
        back = on_device(np.argsort(order), self.codes)
        return torch.cat(vectors).index_select(0, back), torch.cat(states).index_select(0, back)

    def logits(self, visits: Indices, lengths: Indices, question: Question = Question.NEXT) -> Tensor:
        """visits x the vocabulary, along histories of these lengths."""
        vectors, states = self._follow(visits, lengths)
        charts = Charts(self._with_recodings[visits], self.task.cohort.times[visits], lengths, question)
        found: Tensor = self.output(*(charts, self.codes, vectors, states) if self._is_ours else [self.dropout(states)])
        return found

    def loss(self, patients: Indices, question: Question = Question.NEXT) -> Tensor:
        """Equation 10. It weighs patients alike, and our head weighs visits alike, as the metrics do.

        A next visit with no code to predict teaches nothing, and is skipped.
        """
        cohort, way = self.task.cohort, -1 if question == Question.PREVIOUS else 1
        counts = cohort.visit_counts[patients]
        visits = spans(cohort.first_visits[patients] + (way < 0), counts - 1)[::way]
        lengths, targets = counts[::way] - 1, self.inputs[visits - 1] if way < 0 else self._labels[visits]
        logits = self.logits(visits, lengths, question)
        truth, has_truth = dense(targets, logits), np.diff(targets.indptr) > 0
        if self.settings.softmax:
            errors = functional.binary_cross_entropy(logits.softmax(dim=1), truth, reduction="none")
        else:
            errors = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
        divisors = len(visits) if self._is_ours else len(patients) * np.repeat(lengths + 1, lengths)
        return errors.sum(dim=1) @ on_device(has_truth / divisors, logits)

    def hidden_loss(self, visits: Indices) -> Tensor:
        """Of telling some of each visit's diagnoses from its other codes. Patients seen once can teach this too."""
        records, size = self._records[visits], len(self.codes)
        shown = records.copy()
        shown.data[(torch.rand(shown.nnz).numpy() < _HIDDEN_SHARE) & (shown.indices < size)] = 0
        shown.eliminate_zeros()
        vectors = weighted_sums(shown[:, :size], self.codes)
        charts = Charts(shown, self.task.cohort.times[visits], np.ones_like(visits), Question.HIDDEN)
        logits = self.output(charts, self.codes, vectors, torch.zeros_like(vectors))
        truth, given = (dense(part[:, :size], logits) for part in (records, shown))
        return functional.binary_cross_entropy_with_logits(logits, truth, 1 - given, reduction="sum") / len(visits)

    def losses(self) -> Iterator[Shares]:
        task, settings = self.task, self.settings
        if not self._is_ours:
            yield from (averaged(patients, self.loss) for patients in self._batches(settings.batch))
            return
        size = batch_size(settings.batch, len(task.patients(Fold.TRAIN)), fewest_steps=25, least=16)
        questions = [Question.PREVIOUS, Question.NEXT] if settings.backwards else [Question.NEXT]
        visits = task.cohort.visits_of(np.flatnonzero(task.folds == Fold.TRAIN))
        visits = visits[np.diff(self.inputs.indptr)[visits] > 0]
        usual_cases = task.cohort.visit_counts[task.patients(Fold.TRAIN)].mean() - 1

        def share_of(patients: Indices, question: Question, part: Indices) -> Tensor:
            cases = task.cohort.visit_counts[patients] - 1
            share = float(cases[part].sum() / cases.sum())
            loss = self.loss(patients[part], question)
            if self._sorted_batches > 1:  # or a visit would count for less in a batch of long histories
                loss = loss * math.sqrt(cases.mean() / usual_cases)
            if weight := settings.hidden_weight:
                drawn = torch.randint(len(visits), (math.ceil(share * size),)).numpy()
                loss = loss + weight * self.hidden_loss(visits[drawn])
            return share * loss

        for batches in zip(*(self._batches(size) for _ in questions), strict=True):
            for patients, question in zip(batches, questions, strict=True):
                yield Shares(len(patients), partial(share_of, patients, question))

    @property
    def _sorted_batches(self) -> int:
        return self.settings.sorted_batches or (_SORTED_ON_A_GPU if self.codes.is_cuda else 1)

    def _batches(self, size: int) -> Iterator[Indices]:
        patients = self.task.patients(Fold.TRAIN)
        for pool in shuffled_batches(len(patients), size * self._sorted_batches):
            ordered = patients[pool][np.argsort(self.task.cohort.visit_counts[patients[pool]], kind="stable")]
            batches = chunks(ordered, size)
            yield from (batches[turn] for turn in torch.randperm(len(batches)).tolist())

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        cohort = self.task.cohort
        for patients in batches:
            logits = self.logits(cohort.visits_of(patients), cohort.visit_counts[patients])
            yield logits.softmax(dim=1) if self.settings.softmax else logits.sigmoid()


def _bare(backbone: str) -> type[Model]:
    class Bare(SequenceModel):
        presets = {"default": SequenceSettings(backbone=backbone), "paper": replace(PAPER, backbone=backbone)}

    return Bare


BARE_MODELS = {name: _bare(name) for name in BACKBONES}

"""Ranks a patient's missing codes from the codes that they have, so that it needs no embedding of the patient."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Indices, offsets, owners, spans
from ml.models.diffkg.pairs import PairTables, gram_of
from ml.models.diffkg.profiles import Profiles
from ml.models.diffkg.settings import DiffKgSettings
from ml.models.eras import Eras
from ml.models.model import batch_size, shuffled_batches
from ml.models.ridge import commonest
from ml.models.sparse import on_device
from ml.tasks import TopN

_KINDS = ("diagnosis", "procedure", "medication")
_PARTS = 6
_GATES = 2
_WIDTH = 48
_HIDDEN_PER_KNOWN = 2 / 7


class Ranking(NamedTuple):
    logits: Tensor
    """patients x (candidates, and last all other codes together)"""
    candidates: Tensor
    """patients x candidates, as places among the paired codes"""
    rough: Tensor
    """patients x places: the linear scores, and minus infinity for what cannot be ranked"""


class Reranker(nn.Module):
    """A linear model proposes candidates, and a network weighs each against the patient's codes one by one.

    A gate on each known code learns whether it is still unexplained, as a drug is whose indication is missing, and so
    whether it should ask for the codes that go with it. Training hides some codes and predicts them by a softmax.
    A patient trains on statistics that the other patients gave, lest the network learn to trust a count of one.
    """

    columns: Tensor
    kinds: Tensor
    usual: Tensor

    def __init__(self, task: TopN, settings: DiffKgSettings) -> None:
        super().__init__()
        self.task, self.settings, size = task, settings, settings.size
        kinds = task.cohort.codes["kind"].to_numpy()[task.readable, None] == np.array(_KINDS)
        self.register_buffer("kinds", torch.from_numpy(kinds).float(), persistent=False)
        self.register_buffer("columns", torch.from_numpy(commonest(task.known, settings.paired_codes)))
        counts = torch.from_numpy(task.known.sum(axis=0)[: len(task.vocabulary)])
        self.register_buffer("usual", functional.normalize(counts + 1, p=1, dim=0))
        self.eras = Eras(task.cohort.times, size)
        self.tables = self._tables()
        self.of_others: list[PairTables] = []

        self.code = nn.Linear(7 + len(_KINDS), size)
        self.pooled, self.patient = nn.Linear(size, size), nn.Linear(2 + 2 * len(_KINDS), size)
        self.mix = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, 2 * size), nn.GELU(), nn.Linear(2 * size, size))
        self.norm, self.to_codes, self.gates = nn.LayerNorm(size), nn.Linear(size, size), nn.Linear(size, _GATES)
        self.answers = nn.Parameter(torch.zeros(len(self.columns) + 1, size))
        self.quirks = nn.Parameter(torch.zeros(len(self.columns) + 1, _WIDTH))
        self.described = nn.Linear(size + 1 + len(_KINDS), _WIDTH)
        self.evidence, self.to_candidates = nn.Linear(6 + 3 * _GATES, _WIDTH, bias=False), nn.Linear(size, _WIDTH)
        self.judge = nn.Sequential(
            nn.ReLU(inplace=True), nn.Linear(_WIDTH, _WIDTH // 2), nn.ReLU(inplace=True), nn.Linear(_WIDTH // 2, 1)
        )
        self.rest = nn.Linear(size, 1)

    def count_pairs(self) -> None:
        profiles = Profiles.of(self.task, self.eras.eval())
        parts = [np.arange(part, len(profiles.visits), _PARTS) for part in range(_PARTS)]
        grams = [gram_of(profiles.only(patients), self.columns, self.answers) for patients in parts]
        whole = torch.stack(grams).sum(dim=0)
        self.tables.fit(whole)
        self.of_others = [self._tables().fit(whole - gram) for gram in grams]

    def training_profiles(self) -> Profiles:
        if not self.of_others:
            self.count_pairs()
        return Profiles.of(self.task, self.eras.train(self.training))

    def training_batches(self) -> Iterator[tuple[Indices, PairTables]]:
        known = self.task.known
        sizes = np.diff(known.indptr)
        learners = np.flatnonzero((sizes >= 3) & (np.diff(known[:, : len(self.usual)].indptr) >= 2))
        pairs = batch_size(self.settings.batch, known.nnz, fewest_steps=64, least=2048)
        at_once = max(round(pairs / sizes[learners].mean()), 1)
        parts = [learners[learners % _PARTS == part] for part in range(_PARTS)]
        batches = [part[batch] for part in parts for batch in shuffled_batches(len(part), at_once)]
        for place in torch.randperm(len(batches)).tolist():
            yield batches[place], self.of_others[batches[place][0] % _PARTS]

    def loss(self, profiles: Profiles, tables: PairTables, embeddings: Tensor) -> Tensor:
        shown, hidden = profiles.with_some_hidden(len(self.usual))
        logits, candidates, _ = self(shown, tables, embeddings)
        patients, codes = on_device(hidden, logits)
        is_found = candidates[patients] == self._places[codes, None]
        is_found &= logits[patients, :-1].isfinite()
        answers = functional.pad(is_found, (0, 1), value=True).byte().argmax(dim=1)
        chances = logits.log_softmax(dim=1).flatten().index_select(0, patients * logits.shape[1] + answers)
        loss: Tensor = -(chances * on_device(1 / np.bincount(hidden[0])[hidden[0]], chances)).sum() / len(logits)
        return loss

    def probabilities(self, batches: list[Indices], embeddings: Tensor) -> Iterator[Tensor]:
        """That a code is among the hidden ones, where two are hidden for every seven that are known."""
        everyone, items = Profiles.of(self.task, self.eras), len(self.usual)
        places = self._places[:items]
        for patients in batches:
            profiles = everyone.only(patients)
            logits, candidates, rough = self(profiles, self.tables, embeddings)
            chances = logits.softmax(dim=1)
            tail = rough.clamp_(min=0).add_(1e-3).scatter_(1, candidates, 0)
            rest = chances[:, -1:] / (tail.sum(dim=1, keepdim=True) + 1)
            placed = tail.mul_(rest).scatter_(1, candidates, chances[:, :-1]).index_select(1, places)
            shares = placed.where(places < len(self.columns), rest * self.usual)
            draws = on_device(_HIDDEN_PER_KNOWN * np.diff(profiles.codes[:, :items].indptr), shares).clamp(min=1)
            yield -shares.clamp_(max=1 - 1e-6).neg_().log1p_().mul_(draws[:, None]).expm1_()

    def forward(self, profiles: Profiles, tables: PairTables, embeddings: Tensor) -> Ranking:
        known = _Known(profiles.codes, embeddings)
        places, eras = self._places[known.codes], on_device(profiles.eras, embeddings)
        rough = functional.embedding_bag(places, tables.linear, known.starts, mode="sum")
        rough.addmm_(eras, tables.linear[rough.shape[1] :])
        expected = rough[known.patients, places]
        rough.view(-1).index_fill_(0, known.patients * rough.shape[1] + places, -torch.inf)
        rough[:, self._rankable :].fill_(-torch.inf)
        best, candidates = rough.topk(min(self.settings.candidates, rough.shape[1]), sorted=False)
        is_barred, best = best.isinf(), best.nan_to_num(neginf=0)

        visits, eras = on_device(profiles.visits, embeddings)[:, None].to(eras.dtype), functional.normalize(eras, p=1)
        popularity, kinds = tables.counts.log1p()[:, None] / 2 - 3, self.kinds[known.codes]
        recurrence = on_device(profiles.codes.data, embeddings)[:, None]
        facts = [_logarithmic(known.among_themselves(tables, places), 0.1), _logarithmic(expected[:, None], 0.05)]
        facts += [kinds, popularity[places], recurrence / visits[known.patients]]
        codes = embeddings.index_select(0, known.codes) + self.code(torch.cat(facts, dim=1))
        by_kind = known.summed(kinds)
        size = by_kind.sum(dim=1, keepdim=True).clamp(min=1)
        state = self.pooled(known.summed(functional.gelu(codes))) / size.sqrt() + eras @ self.eras.vectors
        state = state + self.patient(torch.cat([size.log(), visits.log(), by_kind.log1p(), by_kind == 0], dim=1))
        state = self.norm(state + self.mix(state))

        gates = 2 * self.gates(functional.gelu(codes + self.to_codes(state).index_select(0, known.patients))).sigmoid()
        asked = tables.between(places[:, None], candidates[known.patients]).flatten(1)
        sums = [known.summed(asked, gate) for gate in gates.T.contiguous()] + [known.most(asked)]
        lifts = (eras @ tables.lifts).gather(1, candidates).add_(0.05).log_()
        plain = torch.stack([_logarithmic(best, 0.01), 3 * best, lifts], dim=2)
        evidence = [_logarithmic(part, 0.02).view(*candidates.shape, 3) for part in sums]
        described = torch.cat([embeddings, self.kinds], dim=1).index_select(0, self.columns)
        described = self.described(torch.cat([functional.pad(described, (0, 0, 0, 1)), popularity], dim=1))
        hidden = self.evidence(torch.cat([plain, *evidence], dim=2))
        hidden += functional.embedding(candidates, self.quirks + described)
        hidden += self.to_candidates(state)[:, None]
        logits = self.judge(hidden)[..., 0] + 2 * plain[..., 0] + (state @ self.answers.T).gather(1, candidates) / 4
        logits = logits.masked_fill(is_barred, -torch.inf)
        rest = self.rest(state) + logits.detach().logsumexp(dim=1, keepdim=True).nan_to_num(neginf=0)
        return Ranking(torch.cat([logits, rest], dim=1), candidates, rough)

    @cached_property
    def _rankable(self) -> int:
        """The places of the task's vocabulary, which come first."""
        return int((self.columns < len(self.usual)).sum())

    @property
    def _places(self) -> Tensor:
        """Each readable code's, in the tables."""
        places = torch.arange(len(self.columns), device=self.columns.device)
        return places.new_full([len(self.kinds)], len(places)).index_copy_(0, self.columns, places)

    def _tables(self) -> PairTables:
        return PairTables(len(self.columns) + 1, len(self.eras.vectors))


class _Known:
    """A batch's known codes, patient after patient."""

    def __init__(self, codes: sparse.csr_array, like: Tensor) -> None:
        self._lengths = np.diff(codes.indptr)
        parts = owners(self._lengths), codes.indices, codes.indptr[:-1], np.arange(codes.nnz)
        self.patients, self.codes, self.starts, self._all = (on_device(part, like) for part in parts)

    def summed(self, rows: Tensor, weights: Tensor | None = None) -> Tensor:
        return functional.embedding_bag(self._all, rows, self.starts, mode="sum", per_sample_weights=weights)

    def most(self, rows: Tensor) -> Tensor:
        return functional.embedding_bag(self._all, rows, self.starts, mode="max")

    def among_themselves(self, tables: PairTables, places: Tensor) -> Tensor:
        """For each code, the sum and the greatest of both conditional chances with its patient's other codes."""
        lengths = np.repeat(self._lengths, self._lengths)
        firsts = np.repeat(offsets(self._lengths)[:-1], self._lengths)
        parts = owners(lengths), spans(firsts, lengths), offsets(lengths)[:-1], np.arange(lengths.sum())
        ones, others, starts, every = (on_device(part, places) for part in parts)
        chances = tables.between(places[ones], places[others])[:, 1:].contiguous()
        return torch.cat([functional.embedding_bag(every, chances, starts, mode=mode) for mode in ("sum", "max")], 1)


def _logarithmic(values: Tensor, unit: float) -> Tensor:
    """Linear near zero, and logarithmic on both sides of it."""
    return (values.abs() / unit).log1p() * values.sign() / 2

"""Turn a model's scores into rankings and chosen sets, and measure them."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from ml.arrays import Indices, chunks
from ml.design import STANDARD
from ml.errors import RunError
from ml.metrics import (
    CUTOFFS,
    NO_CODE,
    Ratio,
    accuracy_by_frequency,
    frequency_groups,
    interaction_rate,
    mean_of,
    ranking_ratios,
    set_ratios,
    summed_precisions,
    values_of,
)
from ml.models.model import Model
from ml.models.sparse import on_device
from ml.prescribing import Caution, at_least, candidates
from ml.stepping import NO_ROOM
from ml.tasks import Fold, Medication, Task, VisitTask

_MOST_PATIENTS_AT_ONCE = 512


class Rankings(NamedTuple):
    cases: Indices
    codes: Indices
    """cases x ranks, as positions among the cohort's codes, or NO_CODE"""
    scores: np.ndarray


@dataclass(frozen=True)
class Outcomes:
    """How a model did on each case of a fold."""

    patients: Indices
    """Each case's."""
    rankings: Rankings
    ratios: dict[str, dict[str, Ratio]]
    """By part, then by metric. Beside `all` there is `rare`, and for visits `new`, `recurring` and `last_visit`."""
    by_frequency: dict[str, list[Ratio]]
    margins: sparse.csr_array | None
    """For medication, the candidates that sets are chosen from."""

    def values(self, part: str = "all") -> dict[str, float]:
        return values_of(self.ratios[part])


def in_batches(model: Model, patients: Indices) -> list[Indices]:
    """No larger than in training, so that whatever fitted in memory then does now."""
    return chunks(patients, min(model.settings.batch, _MOST_PATIENTS_AT_ONCE))


@torch.no_grad()
def scored(model: Model, patients: Indices, fold: Fold) -> Iterator[tuple[Indices, Tensor]]:
    """Batch by batch, the cases and their scores. A code that is already known scores minus infinity."""
    task, waiting = model.task, deque(in_batches(model, patients))
    given = task.given(fold)
    while waiting:
        try:
            for scores in model.eval().scores(list(waiting)):
                cases = task.cases(waiting.popleft())
                yield cases, scores if given is None else _without(scores, given[cases][:, task.vocabulary])
        except torch.OutOfMemoryError:
            if len(waiting[0]) == 1:
                raise RunError(NO_ROOM) from None
            waiting = deque(chunks(np.concatenate(waiting), len(waiting[0]) // 2))


def top_of(task: Task, cases: Indices, scores: Tensor, top: int) -> Rankings:
    values, places = (part.numpy(force=True) for part in scores.topk(min(top, len(task.vocabulary))))
    return Rankings(cases, np.where(np.isfinite(values), task.vocabulary[places], NO_CODE), values)


def rank(model: Model, patients: Indices, fold: Fold, top: int) -> Rankings:
    return _joined([top_of(model.task, *batch, top) for batch in scored(model, patients, fold)])


def rankings_and_truth(model: Model, fold: Fold) -> tuple[Indices, sparse.csr_array]:
    """For the fold's cases that have something to predict, in the form that `ml.metrics` takes."""
    rankings = rank(model, model.task.patients(fold), fold, max(CUTOFFS))
    truth = model.task.truth(fold)[rankings.cases]
    has_truth = np.diff(truth.indptr) > 0
    return rankings.codes[has_truth], truth[has_truth]


def caution_of(model: Model, severity: str = STANDARD.severity) -> Caution:
    task = model.task
    patients = task.patients(Fold.VALIDATION)
    cases, margins = task.cases(patients), []
    for _, scores in scored(model, patients, Fold.VALIDATION):
        margins.append(candidates(scores.numpy(force=True), model.threshold))
    counted = np.diff(task.truth(Fold.VALIDATION)[cases].indptr) > 0
    real = task.truth(Fold.VALIDATION)[cases[counted]][:, task.vocabulary]
    owners = task.owners(cases[counted])
    return Caution.measured(sparse.vstack(margins, "csr")[counted], real, owners, task.severities, severity)


def outcomes(model: Model, fold: Fold, caution: Caution | None = None) -> Outcomes:
    """In `rare`, `new` and `recurring`, codes of that sort are ranked among themselves and are the only true ones."""
    task, patients = model.task, model.task.patients(fold)
    cases, all_truth = task.cases(patients), task.truth(fold)
    is_rare = frequency_groups(task.training_counts) == 0
    tops: dict[str, list[Rankings]] = {}
    margins, precisions = [], []
    for batch, scores in scored(model, patients, fold):
        parts = {"all": scores, "rare": _where(is_rare[task.vocabulary], scores)}
        if isinstance(task, VisitTask):
            had = task.history[batch][:, task.vocabulary].toarray() > 0
            parts |= {"new": _where(~had, scores), "recurring": _where(had, scores)}
        for part, part_scores in parts.items():
            tops.setdefault(part, []).append(top_of(task, batch, part_scores, max(CUTOFFS)))
        if isinstance(task, Medication):
            margins.append(candidates(scores.numpy(force=True), model.threshold))
            precisions.append(summed_precisions(scores.numpy(force=True), all_truth[batch][:, task.vocabulary]))

    truth, rankings = all_truth[cases], {part: _joined(batches) for part, batches in tops.items()}
    truths = {"all": truth, "rare": truth @ sparse.diags_array(is_rare.astype(np.float32))}
    if isinstance(task, VisitTask):
        recurring = truth.multiply(task.history[cases])
        truths |= {"new": truth - recurring, "recurring": recurring}
    ratios = {part: ranking_ratios(rankings[part].codes, truths[part]) for part in truths}
    all_margins = sparse.vstack(margins, "csr") if margins else None
    if all_margins is not None:
        ratios["all"]["prauc"] = mean_of(np.concatenate(precisions), np.diff(truth.indptr))
        for part, more in prescription_ratios(task, cases, all_margins, caution or caution_of(model)).items():
            ratios[part] |= more
    if isinstance(task, VisitTask):
        ratios["last_visit"] = {name: ratio.only(task.is_last[cases]) for name, ratio in ratios["all"].items()}
    by_frequency = accuracy_by_frequency(rankings["all"].codes, truth, task.training_counts)
    return Outcomes(task.owners(cases), rankings["all"], ratios, by_frequency, all_margins)


def prescription_ratios(
    task: Task, cases: Indices, margins: sparse.csr_array, caution: Caution, limit: float = 1
) -> Mapping[str, dict[str, Ratio]]:
    assert isinstance(task, Medication)
    sets, truth, had = caution.sets(margins, task.severities, limit), task.labels[cases], task.history[cases]
    chosen = sparse.csr_array((sets.data, task.vocabulary[sets.indices], sets.indptr), truth.shape)
    chosen_again, true_again = chosen.multiply(had), truth.multiply(had)
    ratios = {
        "all": set_ratios(chosen, truth),
        "new": set_ratios(chosen - chosen_again, truth - true_again),
        "recurring": set_ratios(chosen_again, true_again),
    }
    if task.severities.nnz:
        interacts, counted = at_least(task.severities, caution.severity), np.diff(truth.indptr) > 0
        ratios["all"]["interaction_rate"] = interaction_rate(sets, interacts).only(counted)
        ratios["all"]["real_interaction_rate"] = interaction_rate(truth[:, task.vocabulary], interacts)
    return ratios


def _joined(batches: list[Rankings]) -> Rankings:
    return Rankings(*map(np.concatenate, zip(*batches, strict=True)))


def _without(scores: Tensor, known: sparse.csr_array) -> Tensor:
    return scores.index_put(tuple(on_device(axis, scores) for axis in known.nonzero()), scores.new_tensor(-torch.inf))


def _where(wanted: np.ndarray, scores: Tensor) -> Tensor:
    return scores.where(torch.as_tensor(wanted, device=scores.device), -torch.inf)

"""Which knowledge does the work: what trained encoders lose on test patients without a predicate or a triple."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse, special

from ml.arrays import Indices
from ml.errors import RunError
from ml.evaluation import in_batches, scored, top_of
from ml.metrics import ranking_ratios, summed_precisions
from ml.models.graph import GraphModel
from ml.models.graph.removal import Triples, readers, without
from ml.models.har import Har
from ml.models.model import Model
from ml.runs import Run
from ml.tasks import Fold
from ml.trainer import Progress, silent

ALL = "all"
_ROUNDING = 1e-6
_FEW_PATIENTS = 50
LookUp = Callable[[Sequence[tuple[str, str, str]]], list[dict[str, Any]]]
"""From triples' ids to their names and papers."""


@dataclass(frozen=True)
class Effect:
    target: str
    removed: tuple[str, ...]
    """A predicate, or a triple's subject, predicate and object."""
    patients: int
    """Those whose scores it can reach."""
    loss_rise: float
    """Of the log loss a case, as a mean over the runs, with a 95% interval over patients and seeds."""
    low: float
    high: float
    accuracy_fall: float | None
    """Of ndcg@10 for all diagnoses, and of the average precision over cases for one."""
    runs_agreeing: int
    """Those in which the loss rose."""


class _Measured(NamedTuple):
    losses: np.ndarray
    """cases x (all diagnoses, then each target)"""
    values: np.ndarray
    """The same shape: ndcg@10, then each target's score."""


def require_alike(runs: Sequence[Run]) -> None:
    first = runs[0].config
    for run in runs:
        if run.config["task"] != "diagnosis" or "hops" not in run.config["settings"] or run.config.get("control"):
            raise RunError(f"Run {run.name} reads no knowledge graph for diagnoses. Name runs of har.")
        for key in ("model", "cohort", "design", "settings", "fingerprint", "folds"):
            if run.config.get(key) != first.get(key):
                raise RunError(f"Runs {runs[0].name} and {run.name} differ in {key}. They may differ only in --seed.")
    if len({run.config["seed"] for run in runs}) < len(runs):
        raise RunError("Two of these runs have the same seed, so their agreement would mean nothing.")


class Study:
    """`targets` are labels' codes; by default the three commonest. With `only_new`, repeats do not count."""

    def __init__(
        self, models: Sequence[Model], targets: Sequence[str] = (), *, only_new: bool = False, patients: int = 2000
    ) -> None:
        self._models = [model for model in models if isinstance(model, GraphModel)]
        self._task = task = self._models[0].task
        self._triples = Triples(models[0].knowledge)
        if not len(self._triples.table):
            raise RunError("No edge of the knowledge graph reaches these runs. See `kg status`.")
        self.patients = np.sort(np.random.default_rng(0).permutation(task.patients(Fold.TEST))[:patients])
        cases = task.cases(self.patients)
        self._cases = cases[np.diff(task.labels.indptr)[cases] > 0]
        self._barred = task.history if only_new else sparse.csr_array(task.history.shape, dtype=np.float32)
        self._truth = task.labels - task.labels.multiply(self._barred)
        commonest = np.argsort(-self._truth[task.training_cases].sum(axis=0)[task.vocabulary], kind="stable")[:3]
        self._targets = np.array([self._label(text) for text in targets]) if targets else commonest
        labels = task.cohort.codes.iloc[task.vocabulary[self._targets]]
        self.targets = [ALL, *(labels["code"] + " " + labels["name"])]

    def report(self, edges: int, look_up: LookUp, progress: Progress = silent) -> dict[str, Any]:
        effects = self.effects(edges, progress)
        triples = sorted({(one[0], one[1], one[2]) for effect in effects if len(one := effect.removed) == 3})
        about: dict[tuple[str, ...], dict[str, Any]] = dict(zip(triples, look_up(triples), strict=True))
        rows = [vars(effect) | about.get(effect.removed, {"predicate": effect.removed[0]}) for effect in effects]
        clear = sum(effect.low > 0 for effect in effects)
        notes = [
            f"Of {len(effects):,} intervals, {clear:,} lie above zero. By chance up to {len(effects) / 40:.0f} would.",
            "This is what the trained models lean on. Whether they need a graph at all is for `kg compare` to say.",
        ]
        if len(self._models) == 1:
            notes.append("One run cannot show whether another seed would agree. Name several.")
        if len(self.patients) < _FEW_PATIENTS:
            notes.append(f"With only {len(self.patients)} test patients, this ranking is mostly chance.")
        return {
            "patients": len(self.patients),
            "predicates": [row for row in rows if "subject" not in row],
            "edges": [row for row in rows if "subject" in row],
            "notes": notes,
        }

    def effects(self, edges: int = 20, progress: Progress = silent) -> list[Effect]:
        """For each target, the most needed first. Of HAR's triples, each target's `edges` most attended are tried."""
        intact = [self._measure(model, self.patients) for model in self._models]
        found, removals = [], list(self._removals(intact, edges))
        for done, (removed, is_removed) in enumerate(removals):
            progress("Removing knowledge", done, len(removals))
            is_reached = readers(self._models[0], is_removed)[self.patients]
            patients = self.patients[is_reached]
            rows = np.isin(self._task.owners(self._cases), patients)
            altered = [_Measured(*map(np.copy, one)) for one in intact]
            for model, one in zip(self._models, altered, strict=True) if len(patients) else ():
                one.losses[rows], one.values[rows] = self._measure(without(model, is_removed), patients)
            found += [
                self._effect(column, removed, len(patients), intact, altered) for column in range(len(self.targets))
            ]
        return sorted(
            (one for one in found if one.patients), key=lambda one: (self.targets.index(one.target), -one.loss_rise)
        )

    def _label(self, text: str) -> int:
        labels = self._task.cohort.codes.iloc[self._task.vocabulary]
        names, wanted = (labels["system"] + ":" + labels["code"]).str.upper(), text.strip().upper()
        exact = np.flatnonzero((labels["code"].str.upper() == wanted) | (names == wanted))
        if len(exact) == 1:
            return int(exact[0])
        near = labels.iloc[exact] if len(exact) else labels[labels["code"].str.upper().str.startswith(wanted)]
        choices = ", ".join((near["system"] + ":" + near["code"])[:12]) or "a code that `kg predict` can give"
        raise RunError(f"--target {text} is not one label of these runs. Choose {choices}.")

    def _removals(self, intact: list[_Measured], edges: int) -> Iterator[tuple[tuple[str, ...], np.ndarray]]:
        triples = self._triples
        for place, name in enumerate(self._models[0].knowledge.graph.predicates):
            yield (name,), triples.table[triples.of_edges, 1] == place
        mass = sum(self._attention(model, one) for model, one in zip(self._models, intact, strict=True))
        for triple in np.unique(np.argsort(-np.asarray(mass), axis=0, kind="stable")[:edges]):
            if np.asarray(mass)[triple].any():
                yield triples.ids(int(triple)), triples.of_edges == triple

    @torch.no_grad()
    def _attention(self, model: GraphModel, intact: _Measured) -> np.ndarray:
        """triples x targets. A visit counts by the target's score, and not by its label, which is what is tested."""
        mass = np.zeros((len(self._triples.table), len(self.targets)))
        weights = np.column_stack([np.ones(len(self._cases)), intact.values[:, 1:]])
        for batch in in_batches(model, self.patients) if isinstance(model, Har) else ():
            assert isinstance(model, Har)
            attention = model.attention(batch)
            attention = attention[attention["visit"].isin(self._cases)]
            by_target = weights[np.searchsorted(self._cases, attention["visit"])] * attention[["weight"]].to_numpy()
            np.add.at(mass, self._triples.attended(attention), by_target)
        return mass

    def _measure(self, model: GraphModel, patients: Indices) -> _Measured:
        parts = []
        for cases, scores in scored(model, patients, Fold.TEST):
            counted = np.isin(cases, self._cases)
            cases, scores = cases[counted], scores[torch.from_numpy(counted)]
            truth, barred = (
                torch.from_numpy(part[cases][:, model.task.vocabulary].toarray() > 0)
                for part in (self._truth, self._barred)
            )
            losses = -scores.double().where(truth, 1 - scores.double()).clamp(min=1e-12).log().masked_fill(barred, 0)
            ranked = top_of(model.task, cases, scores.masked_fill(barred, -torch.inf), 10).codes
            ndcg = ranking_ratios(ranked, self._truth[cases])["ndcg@10"].numerator
            own = [part.numpy()[:, self._targets] for part in (losses, scores.masked_fill(barred, 0))]
            parts.append((np.column_stack([losses.sum(dim=1), own[0]]), np.column_stack([ndcg, own[1]])))
        return _Measured(*map(np.concatenate, zip(*parts, strict=True)))

    def _effect(
        self, column: int, removed: tuple[str, ...], patients: int, intact: list[_Measured], altered: list[_Measured]
    ) -> Effect:
        pairs = list(zip(intact, altered, strict=True))
        changes = [after.losses[:, column] - before.losses[:, column] for before, after in pairs]
        rises = np.stack(changes)
        rises[np.abs(rises) < _ROUNDING] = 0  # batches of other patients round differently
        by_run, rise = rises.mean(axis=1), float(rises.mean())
        _, owners = np.unique(self._task.owners(self._cases), return_inverse=True)
        by_patient = np.bincount(owners, rises.mean(axis=0) - rise) * len(self.patients) / len(self._cases)
        margin = float(np.hypot(_margin(by_patient), _margin(by_run)))
        falls = [self._accuracy(before, column) - self._accuracy(after, column) for before, after in pairs]
        fall = None if np.isnan(falls).any() else float(np.mean(falls))
        return Effect(
            self.targets[column], removed, patients, rise, rise - margin, rise + margin, fall, int((by_run > 0).sum())
        )

    def _accuracy(self, measured: _Measured, column: int) -> float:
        truth, values = self._truth[self._cases], measured.values[:, column]
        if not column:
            return float(values.sum() / counted) if (counted := np.count_nonzero(np.diff(truth.indptr))) else np.nan
        truth = truth[:, [self._task.vocabulary[self._targets[column - 1]]]].T.tocsr()
        return float(summed_precisions(values[None], truth)[0] / truth.nnz) if truth.nnz else np.nan


def _margin(values: np.ndarray) -> float:
    freedom = len(values) - 1
    return float(np.sqrt(values.var() / freedom) * special.stdtrit(freedom, 0.975)) if freedom else 0

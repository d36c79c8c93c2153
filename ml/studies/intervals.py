"""How far a figure would move with other test patients and other seeds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize, stats

from ml.studies.results import Result

LEVEL = 0.05
"""Of every test, so intervals are 95%."""
DRAWS = 1000
FEWEST_PATIENTS = 10
"""With fewer, a bootstrap says little, so there is no interval."""
_DRAWS_AT_ONCE = 50
_LEAST_P = 1e-12
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    value: float | None
    """The mean over seeds. None where the metric applies to no case."""
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """Of a difference: the two-sided p-value, before any correction."""
    by_seed: Sequence[float] = ()

    def text(self, sign: str = "") -> str:
        if self.value is None:
            return ""
        interval = "" if self.low is None else f" ({self.low:{sign}.4f}, {self.high:{sign}.4f})"
        return f"{self.value:{sign}.4f}{interval}"


@dataclass(frozen=True)
class Figure:
    """One metric of one model, or the difference of two. All figures of a study share their draws of patients."""

    by_seed: np.ndarray
    by_draw: np.ndarray
    """The mean over seeds, on each resample of the test patients."""
    patients: int
    """Those to whom the metric applies."""
    most: float | None = None
    """The highest that a score can be. None for a difference."""

    def __sub__(self, other: Self) -> Figure:
        """Paired by patient and by seed."""
        return Figure(self.by_seed - other.by_seed, self.by_draw - other.by_draw, min(self.patients, other.patients))

    def estimate(self) -> Estimate:
        if np.isnan(self.by_seed).any():
            return Estimate(None)
        value, by_seed = float(self.by_seed.mean()), self.by_seed.tolist()
        if self.patients < FEWEST_PATIENTS:
            return Estimate(value, by_seed=by_seed)
        margin = self._margin(LEVEL)
        low, high = np.clip([value - margin, value + margin], 0 if self.most else -np.inf, self.most).tolist()
        return Estimate(value, low, high, None if self.most else self._p_value(abs(value)), by_seed)

    def _margin(self, level: float) -> float:
        """The margins for patients and for seeds, each by its own t, added in squares (Banerjee's interval).

        That keeps its level however few the seeds. Resampling the seeds, or Welch's t, does not.
        """
        margins = [np.nanstd(self.by_draw, ddof=1) * stats.t.isf(level / 2, self.patients - 1)]
        if (seeds := len(self.by_seed)) > 1:
            margins.append(self.by_seed.std(ddof=1) / np.sqrt(seeds) * stats.t.isf(level / 2, seeds - 1))
        return math.hypot(*margins)

    def _p_value(self, size: float) -> float:
        """The level at which the interval just reaches zero."""
        if size < _ROUNDING:
            return 1
        if self._margin(_LEAST_P) < size:
            return _LEAST_P
        return math.exp(optimize.brentq(lambda log: self._margin(math.exp(log)) - size, math.log(_LEAST_P), 0))


def figures(results: Mapping[str, Sequence[Result]], metrics: Sequence[str]) -> dict[str, dict[str, Figure]]:
    """By label and metric. A patient is drawn with all their cases, since those are not independent."""
    sums = {label: np.stack([run.sums_of(metrics) for run in runs], axis=2) for label, runs in results.items()}
    patients = len(next(iter(sums.values())))
    random = np.random.default_rng(0)
    draws: dict[str, list[np.ndarray]] = {label: [] for label in sums}
    for _ in range(DRAWS // _DRAWS_AT_ONCE):
        weights = random.multinomial(patients, np.full(patients, 1 / patients), _DRAWS_AT_ONCE).astype(float)
        for label, table in sums.items():
            draws[label].append(_ratios(np.tensordot(weights, table, 1)).mean(axis=1))
    return {
        label: {
            metric: _figure(table[:, :, :, column], np.concatenate(draws[label])[:, column])
            for column, metric in enumerate(metrics)
        }
        for label, table in sums.items()
    }


def holm(p_values: Sequence[float]) -> list[float]:
    """Raised so that the chance of any false finding among them is no more than that of one test."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(p), 1) for p in raised[np.argsort(order)]]


def _figure(sums: np.ndarray, by_draw: np.ndarray) -> Figure:
    """From patients x (numerator, denominator) x seeds."""
    is_share = (sums[:, 0] <= sums[:, 1] + _ROUNDING).all()
    patients = int(np.count_nonzero(sums[:, 1], axis=0).min())
    return Figure(_ratios(sums.sum(axis=0, keepdims=True))[0], by_draw, patients, 1 if is_share else np.inf)


def _ratios(totals: np.ndarray) -> np.ndarray:
    """Numerators over denominators, which are the second axis. NaN where there is nothing to divide by."""
    numerators, denominators = totals.swapaxes(0, 1)
    divisors = np.where(denominators > 0, denominators, np.nan)
    return np.asarray(numerators / divisors)

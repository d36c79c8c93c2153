"""Results of runs that were never trained, whose true scores are known."""

import numpy as np

from ml.studies.results import Result


def result_of(numerators, denominators, metrics=("score",)):
    """From patients x metrics."""
    sums = np.stack([np.reshape(part, (len(part), -1)) for part in (numerators, denominators)], axis=1)
    return Result(0.0, 0, 0.0, list(metrics), sums.astype(float))


def simulated(random, truths, *, patients=100, seeds=3, seed_spread=0.01, metrics=("score",)):
    """By label. Patients differ in how hard they are and in their number of cases, and each seed has its own luck."""
    shape = patients, len(metrics)
    cases, ease = np.tile(random.geometric(0.4, (patients, 1)), len(metrics)), random.uniform(-0.2, 0.2, shape)

    def runs(truth):
        own = truth + ease + random.uniform(-0.1, 0.1, shape)
        lucks = random.normal(0, seed_spread, (seeds, len(metrics)))
        return [result_of(cases * (own + luck + random.normal(0, 0.02, shape)), cases, metrics) for luck in lucks]

    return {label: runs(truth) for label, truth in truths.items()}

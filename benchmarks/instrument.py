"""Check `kg compare` itself: how often it finds a planted effect, and how often one that is not there.

uv run python -m benchmarks.instrument [COHORTS]

Everything is generated. COHORTS of each kind are trained on, 10 by default, and 40 times as many are simulated.
"""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ml.studies.comparison import compare
from ml.studies.intervals import figures
from ml.studies.lab import Lab
from ml.studies.lineup import Lineup
from ml.studies.verdicts import findings
from tests.ml.studies.planted import QUICK_HAR, planted_world
from tests.ml.studies.simulated import simulated

SEEDS = 5
SCOPES = {scope: scope for scope in ("overall", "rare", "new")}


def trained(cohorts: int) -> None:
    print("| Graph | Cohorts | Helped overall | Helped in any scope | Mean gain over no graph | Over a shuffled one |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, informative in (("Informative", True), ("Random", False)):
        with TemporaryDirectory() as folder:
            labs = (Lab(planted_world(informative=informative, seed=seed), Path(folder), 1) for seed in range(cohorts))
            found = [compare(lab, Lineup.of({"har": QUICK_HAR}), SEEDS).findings for lab in labs]
        helped = np.array([[finding.effect == "helped" for finding in scopes] for scopes in found])
        bare, shuffled = np.mean([[gain.value for gain in scopes[0].gains.values()] for scopes in found], axis=0)
        counts = f"{cohorts} | {helped[:, 0].sum()} | {helped.any(axis=1).sum()}"
        print(f"| {name} | {counts} | {bare:+.3f} | {shuffled:+.3f} |", flush=True)


def without_an_effect(studies: int) -> None:
    """The hardest case for the verdict: the model truly beats one control, and equals the other."""
    print("\n| Seeds | Spread between seeds | Studies | Intervals that hold the truth | Studies with a false finding |")
    print("|--:|--:|--:|--:|--:|")
    random, truths = np.random.default_rng(0), {"m": 0.5, "m, no graph": 0.3, "m, shuffled graph": 0.5}
    for seeds, spread in product((2, 3, 5), (0, 0.03)):
        held, false = [], []
        for _ in range(studies):
            results = simulated(random, truths, patients=60, seeds=seeds, seed_spread=spread, metrics=list(SCOPES))
            found = findings(figures(results, list(SCOPES)), ["m"], SCOPES, seeds)
            held += [one.gains["shuffled"].low < 0 < one.gains["shuffled"].high for one in found]
            false.append(any(one.effect != "unclear" for one in found))
        print(f"| {seeds} | {spread} | {studies} | {np.mean(held):.1%} | {np.mean(false):.1%} |", flush=True)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 10
    trained(count)
    without_an_effect(40 * count)

"""DiffKG's speed and accuracy on the input that its authors' code was measured on, and its memory on a large graph.

uv run python -m benchmarks.diffkg DATA [speed|memory|ablations]

DATA holds the public data sets that docs/results.md lists.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.har import peak_memory
from benchmarks.har_inputs import Inputs, cohort_from, generated_cohort
from ml.evaluation import outcomes
from ml.experiment import Experiment
from ml.tasks import Fold, TopN
from ml.tasks.task import deal
from ml.trainer import best_of, fit

AUTHORS_BEST = 0.326
ENTITIES, ITEMS = 200_000, 2_000
ABLATIONS = [
    {},
    *({"collaborative": name, "epochs": 50, "patience": 4} for name in ("mf", "lightgcn", "sgl")),
    *({"schedule": name} for name in ("cosine", "exponential")),
    *({"reverse_steps": 2}, {"denoise": False}, {"ckgc_weight": 0}, {"contrast_weight": 0}),
]


def published_split(data: Path) -> tuple[TopN, Inputs]:
    """With an eighth of each patient's training codes, rounded, set aside for validation."""
    pairs = pd.read_csv(data / "topn_benchmark/interactions.csv.gz").sort_values(["user", "item"])
    triples = pd.read_csv(data / "topn_benchmark/triples.csv.gz", dtype=str)
    items, is_train = np.arange(pairs["item"].max() + 1), pairs["split"].eq("train").to_numpy()
    ones = np.ones(pairs["user"].max() + 1, np.int64)
    cohort = cohort_from(ones, pairs["user"].to_numpy(), pairs["item"].to_numpy(), [[str(item)] for item in items])
    folds = np.full(len(pairs), Fold.TEST, np.int64)
    folds[is_train] = np.where(deal(np.bincount(pairs["user"][is_train])) == Fold.VALIDATION, Fold.VALIDATION, 0)
    return TopN(cohort, folds, items), Inputs(cohort, triples)


def speed(data: Path) -> None:
    task, store = published_split(data)
    # The authors train on all 80% and pick the best epoch on the test codes.
    as_authors = replace(task, folds=np.where(task.folds == Fold.TEST, Fold.VALIDATION, Fold.TRAIN))
    print(f"| Model | Seconds an epoch | Seconds to {AUTHORS_BEST} | Best on test | Picked on validation |")
    print("|---|--:|--:|--:|--:|")
    for preset in ("paper", "default"):
        experiment = Experiment("diffkg", "topn", preset, device="cpu", changes={"fan_out": None, "patience": 4})
        epochs = fit(experiment.build(as_authors, store))
        seconds = np.cumsum([epoch.seconds for epoch in epochs])
        reached = seconds[[epoch.validation >= AUTHORS_BEST for epoch in epochs]]
        fit(model := experiment.build(task, store))
        figures = seconds[-1] / len(epochs), reached.min(initial=np.inf), best_of(epochs).validation
        recall = outcomes(model, Fold.TEST).values()["recall@20"]
        print("| {} | {:.2f} | {:.1f} | {:.3f} |".format(preset, *figures), f"{recall:.3f} |", flush=True)


def ablations(data: Path) -> None:
    task, store = published_split(data)
    print("| `--set` | recall@20 | ndcg@20 |\n|---|--:|--:|")
    for changes in ABLATIONS:
        fit(model := Experiment("diffkg", "topn", changes=changes).build(task, store))
        name = " ".join(f"{key}={str(value).lower()}" for key, value in changes.items()) or "nothing"
        print(
            "| {} | {recall@20:.3f} | {ndcg@20:.3f} |".format(name, **outcomes(model, Fold.TEST).values()), flush=True
        )


def epoch_on_a_large_graph(most_concepts: int) -> str:
    """Generated: every entity has an edge to an item."""
    random, names = np.random.default_rng(0), np.array([f"c{number}" for number in range(ENTITIES)], object)
    subjects, predicates = names[random.integers(ITEMS, size=ENTITIES)], random.integers(30, size=ENTITIES).astype(str)
    triples = pd.DataFrame({"s": subjects, "p": predicates, "o": names})
    store = Inputs(generated_cohort(names[:ITEMS].tolist()), triples)
    changes = {"epochs": 1, "fan_out": None, "most_concepts": most_concepts}
    experiment, start = Experiment("diffkg", "topn", device="cpu", changes=changes), time.perf_counter()
    fit(model := experiment.build(experiment.split(store), store))
    return f"| {model.graph.entities:,} | {time.perf_counter() - start:.0f} | {peak_memory():.1f} |"


def memory() -> None:
    print("| Entities kept | Seconds for an epoch | Peak GB |\n|--:|--:|--:|")
    for most_concepts in (Experiment("diffkg", "topn").settings.most_concepts, ENTITIES):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(pool.submit(epoch_on_a_large_graph, most_concepts).result(), flush=True)


if __name__ == "__main__":
    parts = {"speed": speed, "ablations": ablations, "memory": lambda _: memory()}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))

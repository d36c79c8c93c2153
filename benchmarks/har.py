"""HAR's training speed and memory, beside the textbook per-visit form of the tests.

uv run python -m benchmarks.har [--data FOLDER] [--scale 0.1] [--only WORDS]

FOLDER holds the public data sets; without it their rows are left out. Each row runs in a process of its own.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from benchmarks import har_inputs
from ml.arrays import chunks
from ml.experiment import Experiment
from ml.models.backbones import BACKBONES
from ml.models.encoders import ENCODERS
from ml.models.lazy_adam import LazyAdam
from ml.tasks import Fold
from ml.trainer import fit
from tests.ml.models import plain_har

SECONDS = 10


class Row(NamedTuple):
    name: str
    inputs: Callable[[], har_inputs.Inputs]
    timer: Callable
    beside: str | None = None
    """An earlier row to compare with."""
    model: str = "har"
    preset: str = "paper"
    changes: tuple[tuple[str, object], ...] = ()


def textbook_loss(model, patients):
    return torch.stack([plain_har.patient_loss(model, patient) for patient in patients]).mean()


def steps(model, seconds: float, loss=lambda model, patients: model.loss(patients)) -> tuple[int, float]:
    """Visits and seconds. The visits are those fed to the model, which is all but each patient's last."""
    optimiser = LazyAdam(model.parameters(), model.settings.learning_rate, fused=True)
    counts, visits, start = model.task.cohort.visit_counts, 0, time.perf_counter()
    for patients in chunks(np.arange(len(counts)), model.settings.batch):
        optimiser.zero_grad()
        loss(model, patients).backward()
        optimiser.step()
        visits += int((counts[patients] - 1).sum())
        if time.perf_counter() - start > seconds:
            break
    return visits, time.perf_counter() - start


def epoch(model) -> tuple[int, float]:
    """The training visits, and the seconds of training and validation together."""
    return int((model.task.cohort.visit_counts[model.task.patients(Fold.TRAIN)] - 1).sum()), fit(model)[0].seconds


def rows(data: Path, scale: float) -> Iterator[Row]:
    def generated(patients: int) -> Callable[[], har_inputs.Inputs]:
        return partial(har_inputs.generated, patients=max(16, round(scale * patients)))

    paper, few = generated(har_inputs.PATIENTS), generated(1_000)
    ours, textbook = partial(steps, seconds=scale * SECONDS / 2), partial(steps, loss=textbook_loss)
    for hops, seconds in {2: 2 * SECONDS, 1: SECONDS / 2}.items():
        plain, changes = f"{hops}-hop textbook form, steps", (("hops", hops),)
        yield Row(plain, paper, partial(textbook, seconds=scale * seconds), changes=changes)
        yield Row(f"{hops}-hop HAR, steps", paper, ours, plain, changes=changes)
        yield Row(f"{hops}-hop HAR, epoch", paper, epoch, plain, changes=changes)
    for backbone in BACKBONES:
        yield Row(f"HAR on {backbone}, epoch", few, epoch, "HAR on lstm, epoch", changes=(("backbone", backbone),))
    for model in list(ENCODERS)[1:]:
        yield Row(f"{model} on lstm, epoch", few, epoch, "HAR on lstm, epoch", model)
    yield Row("a patient with 120 visits, a step", partial(har_inputs.generated, patients=16, longest=120), ours)
    for concepts in (15_000, 150_000):
        wide, name = partial(har_inputs.wide, concepts), "{:,} concepts, 64 predicates, steps".format
        yield Row(name(concepts), wide, ours, name(15_000), preset="default", changes=(("batch", 16), ("hops", 2)))
    if data.is_dir():
        dense = partial(har_inputs.dense_triples, data)
        yield Row("dense_triples, steps", partial(dense, patients=500), ours)
        yield Row("dense_triples, a patient with 120 visits, a step", partial(dense, patients=16, longest=120), ours)
        yield Row("meps_rounds, epoch", partial(har_inputs.meps_rounds, data, scale), epoch, preset="default")


def measure(row: Row) -> tuple[int, int, float, float]:
    """Edges, visits, seconds, and the process's peak memory in GB."""
    experiment = Experiment(row.model, preset=row.preset, device="cpu", changes={"epochs": 1, **dict(row.changes)})
    store = row.inputs()
    model = experiment.build(experiment.split(store), store)
    del store
    return model.edges_used, *row.timer(model), peak_memory()


def peak_memory() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--scale", type=float, default=1, help="of the cohorts and timings")
    parser.add_argument("--only", default="", help="the rows whose name has these words")
    options, speeds = parser.parse_args(), {}
    print(f"{torch.get_num_threads()} threads. The imports alone take {peak_memory():.2f} GB.\n")
    print("| Training | Preset | Edges | Seconds | Visits a second | Times as fast | as | Peak GB |")
    print("|---|---|--:|--:|--:|--:|---|--:|")
    for row in (row for row in rows(options.data, options.scale) if options.only in row.name):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            edges, visits, seconds, memory = pool.submit(measure, row).result()
        ratio = f"{visits / seconds / speeds[row.beside]:.2f} | {row.beside}" if row.beside in speeds else " | "
        speeds[row.name] = visits / seconds
        figures = f"{edges:,} | {seconds:.1f} | {visits / seconds:,.1f} | {ratio} | {memory:.2f}"
        print(f"| {row.name} | {row.preset} | {figures} |", flush=True)


if __name__ == "__main__":
    main()

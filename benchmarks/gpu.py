"""The GPU tests, and then the seconds of an epoch on the GPU beside those on the same machine's CPU.

python -m benchmarks.gpu [SNAPSHOT] [--only WORDS] [--devices cuda,cpu] [--no-tests]

SNAPSHOT is a folder from `kg export`. No database is needed.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from benchmarks import har_inputs
from ml.experiment import Experiment, Store
from ml.snapshot import Snapshot
from ml.trainer import fit

MIMIC_IV = {"patients": 40_149, "codes": 6.46, "most_visits": 120}
"""The HAR paper's table 2."""


def rows(snapshot: Path | None) -> Iterator[tuple[str, Store, str, str | None, str, dict]]:
    paper = har_inputs.generated(**MIMIC_IV)
    yield "generated MIMIC-IV", paper, "har", None, "default", {}
    yield "generated MIMIC-IV, unsorted", paper, "har", None, "default", {"sorted_batches": 1}
    yield "generated MIMIC-IV, batch 1024", paper, "har", None, "paper", {"batch": 1024, "sorted_batches": 16}
    if snapshot:
        store = Snapshot(snapshot)
        for model, task in (("har", None), ("diffkg", "medication"), ("diffkg", "topn")):
            yield store.name, store, model, task, "default", {}
        yield store.name, store, "diffkg", "topn", "paper", {}


def epoch_seconds(experiment: Experiment, store: Store) -> float:
    """With validation. The second epoch's, since the first warms the GPU up."""
    return fit(experiment.build(experiment.split(store), store))[-1].seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("snapshot", type=Path, nargs="?")
    parser.add_argument("--only", default="", help="the rows whose name has these words")
    parser.add_argument("--devices", default="cuda,cpu")
    parser.add_argument("--no-tests", action="store_true")
    options = parser.parse_args()
    if not options.no_tests:
        subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "--noconftest", "-pno:benchmark", "tests/ml/test_gpu.py"], check=True
        )
    devices = options.devices.split(",")
    print(f"{torch.cuda.get_device_name() if 'cuda' in devices else 'No GPU'}, {torch.get_num_threads()} threads.\n")
    print(f"| Training | {' | '.join(devices)} |\n|---|{'--:|' * len(devices)}")
    for data, store, model, task, preset, changes in rows(options.snapshot):
        if options.only in (name := " ".join(filter(None, [model, task, preset, "on", data]))):
            runs = (Experiment(model, task, preset, device=one, changes=changes | {"epochs": 2}) for one in devices)
            print(f"| {name} | {' | '.join(f'{epoch_seconds(run, store):.1f}' for run in runs)} |", flush=True)


if __name__ == "__main__":
    main()

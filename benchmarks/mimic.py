"""Time loading, reading, replacing and unloading a generated cohort the size of MIMIC-IV, on a fresh local server.

    uv run python -m benchmarks.mimic [--scale 0.05] [--files DIR] [--load-only]

The files take 0.6 GB at full size. With --files they are kept there, and used again by the next run.
"""

import argparse
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.mimic_files import Generator
from graphdb.connection import Graph, connect
from graphdb.extraction import read_cohort
from graphdb.home import Home
from graphdb.loading import load, unload
from graphdb.server.local import LocalServer
from graphdb.sources import Mimic


def generated(parent: Path, scale: float) -> Path:
    folder = parent / f"mimic-{scale:g}"
    if not folder.exists():
        unfinished = parent / f"{folder.name}.unfinished"
        Generator(unfinished, scale).write()
        unfinished.rename(folder)
    return folder


def corrected(folder: Path, copy: Path) -> Path:
    """The same cohort without its procedures."""
    return Path(shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("procedures_icd.*")))


def cpu_seconds() -> tuple[float, float]:
    """Of this process, and of the server that it started."""
    return time.process_time(), sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


@contextmanager
def timed(step: str) -> Iterator[None]:
    start, before = time.perf_counter(), cpu_seconds()
    yield
    cpu = " | ".join(f"{now - then:.1f}" for now, then in zip(cpu_seconds(), before, strict=True))
    print(f"| {step} | {time.perf_counter() - start:.1f} | {cpu} |", flush=True)


def measure(graph: Graph, folder: Path, scratch: Path, load_only: bool) -> None:
    began: dict[str, float] = {}
    print("| Step | Seconds | CPU, Python | CPU, Neo4j |\n|---|--:|--:|--:|")
    with timed("Load"):
        summary = load(
            graph, Mimic(folder), "big", progress=lambda activity, *_: began.setdefault(activity, time.time())
        )
    ends = [*list(began.values())[1:], time.time()]
    if not load_only:
        with timed("Read the cohort for training"):
            read_cohort(graph, "big", [])
        with timed("Load the same files again"):
            load(graph, Mimic(folder), "big")
        source = Mimic(corrected(folder, scratch / "corrected"))
        with timed("Replace with corrected files"):
            load(graph, source, "big")
        with timed("Unload"):
            unload(graph, "big")
    print("\n| Part of the load | Seconds |\n|---|--:|")
    for (activity, start), end in zip(began.items(), ends, strict=True):
        print(f"| {activity} | {end - start:.1f} |")
    print(f"\nRows read: {sum(file.read for file in summary.files):,}. Loaded: {summary.counts}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--files", type=Path)
    parser.add_argument("--load-only", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        folder = generated(options.files or scratch, options.scale)
        home = Home(scratch / "home")
        try:
            with connect(home) as graph:
                measure(graph, folder, scratch, options.load_only)
        finally:
            LocalServer(home).stop()


if __name__ == "__main__":
    main()

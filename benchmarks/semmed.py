"""Load a generated SemMedDB into an empty home, and time what is then asked of the graph.

    uv run python -m benchmarks.semmed FILE.csv.gz [--rows N] [--home DIR] [--unload]

FILE is generated unless it exists. At full size it takes 5 GB, and the graph 15 GB while it loads.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from threading import Event, Thread

import numpy as np
import psutil

from benchmarks.predications import FULL_SIZE, cui
from benchmarks.servers import scratch_home
from graphdb import loading
from graphdb.connection import Graph, connect
from graphdb.errors import GraphError
from graphdb.home import Home
from graphdb.neighbourhoods import Neighbourhoods, Scope
from graphdb.server.local import LocalServer
from graphdb.sources import ConceptMap, Records, SemMed
from graphdb.subgraph import visit_subgraph

SOURCE = "semmedVER43_2024_R_PREDICATION"  # every edge holds the name, so its length counts
CODES, VISITS, CODES_A_VISIT, FAN_OUT = 2_000, 500, 12, 32
AFTER_THE_PARSE = "Comparing with what is loaded"


def row(what: str, seconds: float, remark: str = "") -> None:
    print(f"| {what} | {seconds:.2f} | {remark} |", flush=True)


def seconds_of(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def kg(command: str) -> None:
    row(f"`kg {command}`", seconds_of(lambda: subprocess.check_output(["kg", *command.split()])))


class Watch:
    """Follows a job's progress, and prints each step's time, CPU time, and the peak memory of kg and Neo4j together."""

    def __init__(self) -> None:
        self.began: dict[str, float] = {}
        self.peak = self._step_peak = 0
        self._step, self._since, self._cpu = "", time.perf_counter(), self._cpu_seconds()
        self._ended = Event()
        Thread(target=self._sample, daemon=True).start()

    def __call__(self, activity: str, done: int = 0, total: int | None = None) -> None:
        if activity == self._step:
            return
        now, cpu = time.perf_counter(), self._cpu_seconds()
        if self._step and now - self._since > 1:
            used = " + ".join(f"{after - before:.0f}" for before, after in zip(self._cpu, cpu, strict=True))
            row(f"- {self._step}", now - self._since, f"CPU {used} s (kg + Neo4j), {self._step_peak / 1e9:.1f} GB")
        self._step, self._since, self._cpu, self._step_peak = activity, now, cpu, 0
        self.began.setdefault(activity, now)

    def end(self) -> None:
        self("")
        self._ended.set()

    def _cpu_seconds(self) -> tuple[float, float]:
        return time.process_time(), sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())

    def _sample(self) -> None:
        while not self._ended.wait(0.25):
            own = psutil.Process()
            memory = sum(process.memory_info().rss for process in (own, *own.children()))
            self.peak, self._step_peak = max(self.peak, memory), max(self._step_peak, memory)


def load_knowledge(home: Home, file: Path) -> None:
    gzip = seconds_of(lambda: subprocess.run(["gzip", "-dc", file], stdout=subprocess.DEVNULL, check=True))
    row("`gzip -dc`", gzip)
    start = time.perf_counter()
    with connect(home) as graph:
        watch = Watch()
        summary = loading.load(graph, SemMed(file), SOURCE, progress=watch)
        watch.end()
    parse = watch.began[AFTER_THE_PARSE] - watch.began[f"Reading {file.name}"]
    row("**Parse**, to distinct triples", parse, f"{parse / gzip:.2f} times `gzip -dc`")
    counts = (
        f"{summary.files[0].read:,} rows, {summary.counts['edges']:,} edges, {summary.counts['concepts']:,} concepts"
    )
    row("**Whole load**, with Neo4j's start", time.perf_counter() - start, f"peak {watch.peak / 1e9:.1f} GB; {counts}")


def load_patients(graph: Graph, folder: Path) -> list[str]:
    """Visits whose codes map to the commonest concepts, which is the worst case. Returns those concepts."""
    random = np.random.default_rng(0)
    concepts = [cui(rank) for rank in range(CODES)]
    links = "".join(f"own,D{code},{concept}\n" for code, concept in enumerate(concepts))
    shares = 1 / (np.arange(CODES) + 10)
    records = "".join(
        f"p{visit // 2},v{visit},{visit},own,D{code}\n"
        for visit in range(VISITS)
        for code in random.choice(CODES, CODES_A_VISIT, replace=False, p=shares / shares.sum())
    )
    (folder / "map.csv").write_text("system,code,cui\n" + links)
    (folder / "visits.csv").write_text("patient,visit,time,system,code\n" + records)
    cohort, links_file = Records(folder / "visits.csv", None, {"own": "diagnosis"}), ConceptMap(folder / "map.csv")
    row("Load a small cohort beside it", seconds_of(lambda: loading.load(graph, cohort)))
    row("Load a map beside it", seconds_of(lambda: loading.load(graph, links_file)))
    return concepts


def ask(graph: Graph, concepts: list[str]) -> None:
    times = [
        seconds_of(lambda visit=visit: visit_subgraph(graph, f"v{visit}", 2, fan_out=FAN_OUT)) for visit in range(21)
    ]
    row(f"2-hop subgraph, fan-out {FAN_OUT}, first after a restart", times[0])
    row("**The same, median of 20 other visits**", statistics.median(times[1:]), f"slowest {max(times[1:]):.2f}")
    kg(f"subgraph v100 --hops 2 --fan-out {FAN_OUT} --json")
    kg("status")
    neighbourhoods = Neighbourhoods(graph, Scope([SOURCE], FAN_OUT))
    row(f"Training's 2 hops around {CODES:,} concepts", seconds_of(lambda: neighbourhoods.around(concepts, 2)))
    start = time.perf_counter()
    try:
        outcome = f"{len(visit_subgraph(graph, 'v0', 2).edges):,} edges"
    except GraphError as error:
        outcome = f"refused: {error}"
    row("2-hop subgraph, uncapped", time.perf_counter() - start, outcome)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, default=FULL_SIZE)
    parser.add_argument("--home", type=Path, help="keep the graph in this folder")
    parser.add_argument("--unload", action="store_true", help="also time removing the source, as replacing it does")
    options = parser.parse_args()
    if not options.file.exists():  # in another process, whose memory will not count as the load's
        subprocess.run([sys.executable, "-m", "benchmarks.predications", options.file, str(options.rows)], check=True)
    print("| Step | Seconds | |\n|---|--:|---|")
    with scratch_home(options.home) as home:
        load_knowledge(home, options.file)
        with connect(home) as graph:
            concepts = load_patients(graph, home.root)
        LocalServer(home).stop()
        with connect(home) as graph:
            ask(graph, concepts)
            if options.unload:
                watch = Watch()
                row("Unload", seconds_of(lambda: loading.unload(graph, SOURCE, watch)), f"{watch.peak / 1e9:.1f} GB")
                watch.end()


if __name__ == "__main__":
    main()

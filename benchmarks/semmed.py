"""Load a generated SemMedDB into an empty home, and time what is then asked of the graph.

    uv run python -m benchmarks.semmed FILE.csv.gz [--rows N] [--home DIR]

FILE is generated unless it exists. At full size it takes 5 GB, and the load 15 GB more.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.commands import kg, row
from benchmarks.predications import FULL_SIZE, cui
from benchmarks.servers import scratch_home
from graphdb.connection import Graph, connect
from graphdb.neighbourhoods import Neighbourhoods, Scope
from graphdb.server.local import LocalServer
from graphdb.subgraph import visit_subgraph

SOURCE = "semmedVER43_2024_R_PREDICATION"  # every edge holds the name, so its length counts
CODES, VISITS, CODES_A_VISIT, FAN_OUT = 2_000, 500, 12, 32
AFTER_THE_PARSE = "Comparing with what is loaded"


def seconds_of(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def load_knowledge(file: Path) -> None:
    gzip = seconds_of(lambda: subprocess.run(["gzip", "-dc", file], stdout=subprocess.DEVNULL, check=True))
    row("`gzip -dc`", gzip)
    load = kg("**`kg load semmed`**", "load", "semmed", file, "--source", SOURCE, steps=True)
    parse, counts = load.reached[AFTER_THE_PARSE], load.answer["counts"]
    row("**Of that, the parse** to distinct triples", parse, f"{parse / gzip:.2f} times `gzip -dc`; {counts}")


def load_patients(folder: Path) -> list[str]:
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
    kg("A small cohort beside it", "load", "records", folder / "visits.csv", "--kind", "own=diagnosis")
    kg("A map beside it", "load", "concept-map", folder / "map.csv")
    return concepts


def ask(graph: Graph, concepts: list[str]) -> None:
    times = [
        seconds_of(lambda visit=visit: visit_subgraph(graph, f"v{visit}", 2, fan_out=FAN_OUT)) for visit in range(21)
    ]
    row(f"2-hop subgraph, fan-out {FAN_OUT}, first after a restart", times[0])
    row("**The same, median of 20 other visits**", statistics.median(times[1:]), f"slowest {max(times[1:]):.2f}")
    for visit in ("v100", "v101", "v102"):
        kg("**`kg subgraph --hops 2 --fan-out 32`**", "subgraph", visit, "--hops", 2, "--fan-out", FAN_OUT)
    kg("`kg subgraph --hops 2`", "subgraph", "v0", "--hops", 2)
    kg("`kg status`", "status")
    neighbourhoods = Neighbourhoods(graph, Scope([SOURCE], FAN_OUT))
    row(f"Training's 2 hops around {CODES:,} concepts", seconds_of(lambda: neighbourhoods.around(concepts, 2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, default=FULL_SIZE)
    parser.add_argument("--home", type=Path, help="keep the graph in this folder")
    options = parser.parse_args()
    if not options.file.exists():  # in another process, whose memory will not count as the load's
        subprocess.run([sys.executable, "-m", "benchmarks.predications", options.file, str(options.rows)], check=True)
    print("| Step | Seconds | |\n|---|--:|---|")
    with scratch_home(options.home) as home:
        row("The server's first start", seconds_of(LocalServer(home).start))
        load_knowledge(options.file)
        concepts = load_patients(home.root)
        LocalServer(home).stop()
        with connect(home) as graph:
            ask(graph, concepts)


if __name__ == "__main__":
    main()

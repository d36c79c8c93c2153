"""Time every `kg` command on generated cohorts: a small one, one of the usual size, and one ten times as large.

    uv run python -m benchmarks.loop [PATIENTS ...]

Each size gets a new home. Training is one epoch.
"""

import os
import shlex
import subprocess
import sys
import time
from collections import defaultdict

from benchmarks.servers import scratch_home
from graphdb.demo import generate

SIZES = (100, 5_000, 50_000)
ONE_EPOCH = "--epochs 1"
COMMANDS = {
    "--help": "",
    "db start": "",
    "load records": "generated.csv",
    "load triples": "generated_graph.csv",
    "load concept-map": "generated_map.csv",
    "load interactions": "generated_interactions.csv",
    "status": "",
    "subgraph": "P0001-1 --hops 2",
    "cohort": "chosen --code I10",
    "export": "snapshot --cohort generated",
    "train har": f"--run har --cohort generated {ONE_EPOCH}",
    "train diffkg": f"--run diffkg --cohort generated {ONE_EPOCH}",
    "evaluate": "har",
    "predict": "har --records generated.csv --out predicted.csv",
    "scores": "har --out scores.parquet",
    "writeback": "har",
    "query why": "--param run=har --param patient=P0001",
    "query why --json": "--param run=har --param patient=P0002",  # by now the server has planned it
    "explain": "har P0001",
    "recommend": "diffkg 'hypertension, I50.9'",
    "importance": "har --edges 3",
    "report": "har --out report.html",
    "analyze": "",
    "analyze --similar-to": "P0001 --cohort generated",
    "compare": f"har --cohort generated --seeds 1 {ONE_EPOCH}",
    "tune": f"lstm --cohort generated --trials 1 {ONE_EPOCH}",
    "writeback --remove": "har",
    "db dump": "graph.dump",
    "db restore": "graph.dump --replace",
    "unload": "generated",
    "db stop": "",
}


def seconds_of(command: str) -> float:
    start = time.perf_counter()
    done = subprocess.run(["kg", *shlex.split(command)], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"kg {command}: {done.stderr}")
    return time.perf_counter() - start


def main() -> None:
    sizes, table = list(map(int, sys.argv[1:])) or SIZES, defaultdict(list)
    for patients in sizes:
        with scratch_home() as home:
            os.chdir(folder := home.folder("generated"))
            generate(folder, patients)
            for command, arguments in COMMANDS.items():
                table[command].append(seconds_of(f"{command} {arguments}"))
                print(f"{patients:,}, {command}: {table[command][-1]:.2f}", file=sys.stderr, flush=True)
    print(f"| `kg` | {' | '.join(f'{size:,}' for size in sizes)} |\n|---|{'--:|' * len(sizes)}")
    for command, row in table.items():
        print(f"| `{command}` | {' | '.join(f'{one:.{2 if one < 1 else 1 if one < 10 else 0}f}' for one in row)} |")


if __name__ == "__main__":
    main()

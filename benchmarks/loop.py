"""Time every `kg` command of the whole loop from an empty home, and print the runs' test metrics.

    uv run python -m benchmarks.loop DATA

DATA holds the public data sets that docs/results.md lists, under the paths below.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

LOADS = {
    "mimic3_demo": "mimic",
    "mimic4_demo": "mimic",
    "cohorts/diabetes130.csv.gz": "records",
    "cohorts/meps_years.csv.gz": "records",
    "semmed/sample_semmed.csv": "semmed",
    "knowledge/open_triples.csv.gz": "triples",
    "knowledge/concept_map.csv.gz": "concept-map",
}
RUNS = {
    "har-diabetes130": "har --cohort diabetes130",
    "lstm-diabetes130": "lstm --cohort diabetes130",
    "har-mimic4_demo": "har --cohort mimic4_demo",
    "diffkg-meps_years": "diffkg --task topn --cohort meps_years",
}
METRICS = ("precision@10", "recall@20", "ndcg@20")


def kg(command: str) -> str:
    start = time.perf_counter()
    printed = subprocess.check_output(["kg", *shlex.split(command)], text=True)
    print(f"| `kg {command}` | {time.perf_counter() - start:.1f} |", flush=True)
    return printed


def loop() -> list[dict[str, Any]]:
    kg("--help")
    kg("db start")
    for path, reader in LOADS.items():
        kg(f"load {reader} {path}")
    kg("status")
    reports = [json.loads(kg(f"train {arguments} --json")) for arguments in RUNS.values()]
    kg("evaluate har-diabetes130")
    for run in ("har-diabetes130", "har-mimic4_demo", "diffkg-meps_years"):
        kg(f"writeback {run}")
    example = json.loads(kg("query new_diagnoses --param run=har-diabetes130 --json"))[0]
    why = kg(f"query why --param run=har-diabetes130 --param patient={example['patient']}")
    for hops in (1, 2, 3):
        kg(f"subgraph {example['after_visit']} --cohort diabetes130 --hops {hops} --json")
    kg("writeback har-diabetes130 --remove")
    kg("unload diabetes130")
    kg("db stop")
    kg("demo --no-browser")
    print(f"\n{why}")
    return reports


def main() -> None:
    os.chdir(Path(sys.argv[1]))
    with TemporaryDirectory() as home:
        os.environ.update(KG_HOME=home, NEO4J_URI="")
        print("| Command | Seconds |\n|---|--:|")
        try:
            reports = loop()
        finally:
            for stop in ("kg db stop", "kg --demo db stop"):
                subprocess.run(stop.split(), check=False, stdout=subprocess.DEVNULL)
    print(f"| Run | Test cases | Edges | Epochs | {' | '.join(METRICS)} |\n|---{'|--:' * (3 + len(METRICS))}|")
    for report in reports:
        scores = " | ".join(
            f"{report['test'][name]:.3f} ({report['frequency_baseline'][name]:.3f})" for name in METRICS
        )
        print("| {run} | {test_cases} | {edges_used} |".format_map(report), f"{len(report['epochs'])} | {scores} |")


if __name__ == "__main__":
    main()

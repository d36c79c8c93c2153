"""Time write-back beside batched `UNWIND .. MERGE` over row maps, and then the saved queries about one patient.

    uv run python -m benchmarks.writeback DATA

DATA holds the public data sets that docs/results.md lists. A HAR run on `meps_rounds` is written back.
"""

import random
import statistics
import sys
import time
from pathlib import Path

import neo4j
import pandas as pd

from benchmarks.commands import row
from benchmarks.servers import scratch_home
from cli.api import Workspace
from graphdb import writeback
from graphdb.bulk import BATCH_ROWS
from graphdb.connection import Graph
from graphdb.queries import Question, saved_queries
from graphdb.sources import ConceptMap, Records, Triples
from ml import bridge
from ml.findings import Bounds, findings
from ml.runs import Run

MERGE = """
    UNWIND $rows AS row
    MATCH (visit:Visit {id: row.visit}) USING INDEX SEEK visit:Visit(id)
    MATCH (code:Code {system: row.system, code: row.code})
    MERGE (visit)-[edge:PREDICTED {run: 'merged'}]->(code)
    SET edge.rank = row.rank, edge.score = row.score, edge.split = row.split
"""
COMPARED_EDGES = 300_000


def against_merge(graph: Graph, run: Run) -> None:
    model = bridge.restored(graph, run)
    cohort, table = model.task.cohort, findings(model, Bounds(attended=0))[0][0].table[:COMPARED_EDGES]
    nodes = {"visits": cohort.visits, "codes": cohort.code_keys.tolist()}
    edges = [writeback.Edges("PREDICTED", "visits", "codes", table)]
    start = time.perf_counter()
    writeback.write(graph, writeback.Results("ours", cohort.name, run.config["fingerprint"], {}, nodes, edges))
    row(f"{len(table):,} edges, ours", time.perf_counter() - start)

    codes = cohort.codes[["system", "code"]].iloc[table["end"]].set_axis(table.index)
    rows = table.assign(visit=pd.Index(cohort.visits)[table["start"]], **codes).drop(columns=["start", "end"])
    start = time.perf_counter()
    for first in range(0, len(rows), BATCH_ROWS):
        list(graph.stream(MERGE, {"rows": rows[first : first + BATCH_ROWS].to_dict("records")}, neo4j.WRITE_ACCESS))
    row("The same by `UNWIND .. MERGE`", time.perf_counter() - start)


def patient_queries(space: Workspace, run: Run) -> None:
    patients = random.Random(0).sample(space.query("patients", run=run.name, limit=5000)["patient"].tolist(), 30)
    for name, saved in saved_queries().items():
        if "patient" in saved.parameters:
            given, times = {"run": run.name} if "run" in saved.parameters else {}, []
            for patient in patients:
                start = time.perf_counter()
                list(Question.of(name, given | {"patient": patient}).rows(space.graph))
                times.append(1000 * (time.perf_counter() - start))
            row(
                f"`{name}`, median ms",
                statistics.median(times),
                f"first {times[0]:.0f}, then {max(times[1:]):.0f} at most",
            )


def main() -> None:
    data = Path(sys.argv[1])
    with scratch_home() as home, Workspace(home) as space:
        space.load(Triples(data / "knowledge/open_triples.csv.gz"))
        space.load(Records(data / "cohorts/meps_rounds.csv.gz"))
        space.load(ConceptMap(data / "knowledge/concept_map.csv.gz"))
        run = space.train("har", epochs=1, training_patients=5000)
        print("| | Seconds | |\n|---|--:|---|")
        start = time.perf_counter()
        written = space.writeback(run).written
        row("The whole write-back", time.perf_counter() - start, str(written))
        patient_queries(space, run)
        against_merge(space.graph, run)


if __name__ == "__main__":
    main()

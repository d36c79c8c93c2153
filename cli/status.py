"""`kg status`."""

from typing import Any

import typer

from cli.options import AsJson
from cli.output import counted, print_json, print_table, say
from cli.progress import import_driver_alone, working
from ml.runs import Runs

_MISSES_PRINTED = 5


def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the loads, how much of them is mapped, and the runs."""
    import_driver_alone()
    from graphdb.status import graph_status

    with working(context.obj) as (graph, _):
        found = graph_status(graph)
    runs = Runs(context.obj.folder("runs")).listing(found.runs)
    if as_json:
        print_json({"loads": found.loads, "coverage": found.coverage, "runs": runs})
        return
    if found.loads:
        print_table([load | {"counts": counted(load["counts"])} for load in found.loads], "Loads")
    else:
        say("Nothing is loaded. Start with `kg load`, or try `kg demo`.")
    if found.coverage:
        _print_coverage(found.coverage)
    if runs:
        print_table(runs, "Runs")


def _print_coverage(coverage: list[dict[str, Any]]) -> None:
    def share(row: dict[str, Any], records: int) -> str:
        return f"{records / row['records']:.0%}"

    print_table([
        {"cohort": row["cohort"], "kind": row["kind"]}
        | {unit: f"{row[f'{unit}_mapped'] / row[unit]:.0%} of {row[unit]:,}" for unit in ("codes", "records")}
        | {"how": ", ".join(f"{how} {share(row, records)}" for how, records in row["records_by_how"].items())}
        for row in coverage
    ], "Mapped to the knowledge graph")  # fmt: skip
    drugs = [
        {"cohort": row["cohort"]}
        | {"with an ATC class": share(row, row["records_classed"])}
        | {"known to an interaction list": share(row, row["records_checked"])}
        for row in coverage
        if row["kind"] == "medication"
    ]
    if drugs:
        print_table(drugs, "Medication records")
    misses = [
        {"cohort": row["cohort"]} | miss
        for row in coverage
        if row["records_mapped"]
        for miss in row["misses"][:_MISSES_PRINTED]
    ]
    if misses:
        print_table(misses, "Most frequent codes that reach no concept")

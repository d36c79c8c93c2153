"""`kg status`."""

import typer

from cli.options import AsJson
from cli.output import counted, print_json, print_table, say
from cli.progress import working
from ml.runs import Runs


def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the loads, how much of them is mapped, and the runs."""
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
        coverage = [
            {"cohort": row["cohort"], "kind": row["kind"]}
            | {unit: f"{row[f'{unit}_mapped'] / row[unit]:.0%} of {row[unit]:,}" for unit in ("codes", "records")}
            for row in found.coverage
        ]
        print_table(coverage, "Mapped to the knowledge graph")
    if runs:
        print_table(runs, "Runs")

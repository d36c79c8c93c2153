"""`kg reproduce`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cli import options
from cli.output import print_json
from cli.studies.common import Form, Jobs, Seeds, laboratory
from cli.studies.documents import Format, Table, print_document

if TYPE_CHECKING:
    from ml.studies.papers import protocol


def reproduce(
    context: typer.Context,
    paper: Annotated[Literal["har", "diffkg"], typer.Argument()],
    tables: Annotated[
        list[str] | None, typer.Option("--table", help="Of har: 2 to 6, or lambda. May be repeated. Default: all.")
    ] = None,
    seeds: Seeds = 1,
    epochs: options.Epochs = None,
    cohort: options.Cohort = None,
    sources: options.Sources = None,
    snapshot: options.Snapshot = None,
    device: options.Device = None,
    jobs: Jobs = None,
    form: Form = Format.TEXT,
    as_json: options.AsJson = False,
) -> None:
    """Run a paper's own protocol, and print our figures beside the published ones."""
    from ml.studies.papers import PAPERS
    from ml.studies.papers.protocol import Budget

    with laboratory(context.obj, cohort, sources, jobs, snapshot) as lab:
        result = PAPERS[paper](lab, Budget(seeds, epochs, device), tables or ())
    if as_json:
        print_json(result)
    else:
        opening = f"The protocol of {paper} on {result.cohort}. Seeds: {seeds}. Published figures are in brackets."
        print_document([opening, *result.notes, *map(_printed, result.tables)], form)


def _printed(table: protocol.Table) -> Table:
    def number(value: float | None) -> str:
        return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.{table.decimals}f}"

    rows: dict[str, dict[str, str]] = {}
    for cell in table.cells:
        published = "" if cell.published is None else f" ({number(cell.published)})"
        rows.setdefault(cell.row, {"": cell.row})[cell.column] = (number(cell.ours) or "none") + published
    return Table(table.title + ("" if table.comparable else " (not comparable)"), list(rows.values()))

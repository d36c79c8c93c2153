"""What every `kg load` command shares, and `kg unload`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson
from cli.output import counted, print_json, print_table, say
from cli.progress import working
from graphdb.home import Home

if TYPE_CHECKING:
    from graphdb.sources import Source

File = Annotated[Path, typer.Argument(help="CSV, TSV or Parquet, gzipped or not.")]
CohortName = Annotated[str | None, typer.Option("--cohort", help="The name of this load. Default: the file's.")]
SourceName = Annotated[str | None, typer.Option("--source", help="The name of this load. Default: the file's.")]
Columns = Annotated[list[str] | None, typer.Option(help="The file's own name for a column: patient=MRN")]
System = Annotated[str | None, typer.Option(help="The code system of rows that name none.")]
DateFormat = Annotated[
    str | None, typer.Option(help="How dates are written, where that is unclear: %d/%m/%y, or spreadsheet")
]


def unload(context: typer.Context, name: str, as_json: AsJson = False) -> None:
    """Remove a load from the graph, by its name."""
    from graphdb import loading

    with working(context.obj) as (graph, progress):
        notes = loading.unload(graph, name, progress)
    if as_json:
        print_json({"name": name, "notes": notes})
    else:
        say(f"Unloaded {name}.", *notes)


def load_source(home: Home, source: Source, name: str | None = None, as_json: bool = False) -> None:
    from graphdb import loading

    with working(home) as (graph, progress):
        summary = loading.load(graph, source, name, rejects_folder=home.folder("rejected"), progress=progress)
    if as_json:
        print_json(summary)
        return
    say(f"{summary.outcome.capitalize()} {summary.name}: {counted(summary.counts)}")
    print_table([
        {"file": file.file, "rows read": file.read, "kept": file.kept, "rejected": file.rejected}
        for file in summary.files
    ])  # fmt: skip
    say(*(f"{file.file}: {rows:,} x {reason}" for file in summary.files for reason, rows in file.reasons.items()))
    if summary.rejected_rows:
        say(f"The rejected rows are listed in {summary.rejected_rows}")
    say(*summary.notes)

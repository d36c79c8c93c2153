"""`kg load` and `kg unload`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, pairs
from cli.output import counted, print_json, print_table, say
from cli.progress import working
from graphdb.home import Home

if TYPE_CHECKING:
    from graphdb.sources import Source

app = typer.Typer(no_args_is_help=True, help="Load patients, knowledge or a map between them.")

File = Annotated[Path, typer.Argument(help="CSV, TSV or Parquet, gzipped or not.")]
CohortName = Annotated[str | None, typer.Option("--cohort", help="The name of this load. Default: the file's.")]
SourceName = Annotated[str | None, typer.Option("--source", help="The name of this load. Default: the file's.")]
DateFormat = Annotated[str | None, typer.Option(help="How dates are written, where that is unclear: %d/%m/%y")]


@app.command()
def mimic(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="The root or hosp folder.")],
    name: CohortName = None,
    date_format: DateFormat = None,
    as_json: AsJson = False,
) -> None:
    """MIMIC-III or MIMIC-IV, as PhysioNet ships it."""
    from graphdb.sources import Mimic

    load_source(context.obj, Mimic(folder, date_format), name, as_json)


@app.command()
def records(
    context: typer.Context,
    file: File,
    name: CohortName = None,
    date_format: DateFormat = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(help="What a code system of your own holds: SYSTEM=diagnosis|procedure|medication"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Patients, from the columns patient, visit, time, system, code and optionally sex, age."""
    from graphdb.sources import Records

    load_source(context.obj, Records(file, date_format, pairs("--kind", kind)), name, as_json)


@app.command()
def semmed(context: typer.Context, file: File, name: SourceName = None, as_json: AsJson = False) -> None:
    """SemMedDB's PREDICATION table."""
    from graphdb.sources import SemMed

    load_source(context.obj, SemMed(file), name, as_json)


@app.command()
def triples(context: typer.Context, file: File, name: SourceName = None, as_json: AsJson = False) -> None:
    """Knowledge, from the columns subject, predicate, object and optionally subject_name, object_name, evidence."""
    from graphdb.sources import Triples

    load_source(context.obj, Triples(file), name, as_json)


@app.command()
def concept_map(context: typer.Context, file: File, name: SourceName = None, as_json: AsJson = False) -> None:
    """Links from codes to concepts, from the columns system, code, cui."""
    from graphdb.sources import ConceptMap

    load_source(context.obj, ConceptMap(file), name, as_json)


def unload(context: typer.Context, name: str, as_json: AsJson = False) -> None:
    """Remove a load from the graph, by its name."""
    from graphdb import loading

    with working(context.obj) as (graph, progress):
        notes = loading.unload(graph, name, progress)
    if as_json:
        print_json({"name": name, "notes": notes})
    else:
        say(f"Unloaded {name}.", *notes)


def load_source(home: Home, source: "Source", name: str | None = None, as_json: bool = False) -> None:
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

"""`kg load` for patients."""

from pathlib import Path
from typing import Annotated

import typer

from cli.load.common import CohortName, DateFormat, File, load_source
from cli.options import AsJson, pairs

app = typer.Typer()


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
def safedrug(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="Holds records_final.pkl, voc_final.pkl and ddi_A_final.pkl.")],
    name: CohortName = None,
    as_json: AsJson = False,
) -> None:
    """The cohort that SafeDrug's pipeline makes. Nothing in its pickles is run."""
    from graphdb.sources.safedrug import SafeDrug

    load_source(context.obj, SafeDrug(folder), name, as_json)

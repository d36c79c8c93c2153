"""`kg load` for patients."""

from pathlib import Path
from typing import Annotated

import typer

from cli.load.common import CohortName, Columns, DateFormat, File, System, load_source
from cli.options import AsJson, pairs

app = typer.Typer()

Kinds = Annotated[
    list[str] | None, typer.Option(help="What a code system of your own holds: SYSTEM=diagnosis|procedure|medication")
]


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
    kind: Kinds = None,
    column: Columns = None,
    system: System = None,
    as_json: AsJson = False,
) -> None:
    """Patients, from the columns patient, visit, time, system, code and optionally sex, age, died."""
    from graphdb.sources import Records

    load_source(
        context.obj, Records(file, date_format, pairs("--kind", kind), pairs("--column", column), system), name, as_json
    )


@app.command()
def meds(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="The data set's root, or one Parquet file of it.")],
    name: CohortName = None,
    kind: Kinds = None,
    as_json: AsJson = False,
) -> None:
    """Patients in the Medical Event Data Standard."""
    from graphdb.sources import Meds

    load_source(context.obj, Meds(folder, pairs("--kind", kind)), name, as_json)


@app.command()
def omop(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="Holds visit_occurrence, condition_occurrence and so on.")],
    name: CohortName = None,
    date_format: DateFormat = None,
    as_json: AsJson = False,
) -> None:
    """Patients in OMOP's Common Data Model."""
    from graphdb.sources import Omop

    load_source(context.obj, Omop(folder, date_format), name, as_json)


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

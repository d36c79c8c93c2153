"""`kg load` for maps and interactions."""

from pathlib import Path
from typing import Annotated

import typer

from cli.load.common import File, SourceName, load_source
from cli.options import AsJson

app = typer.Typer()


@app.command()
def concept_map(context: typer.Context, file: File, name: SourceName = None, as_json: AsJson = False) -> None:
    """Links from codes to concepts, from the columns system, code, cui or from UMLS's MRCONSO.RRF."""
    from graphdb.sources import ConceptMap

    load_source(context.obj, ConceptMap(file), name, as_json)


@app.command()
def drug_map(context: typer.Context, file: File, name: SourceName = None, as_json: AsJson = False) -> None:
    """Drugs' ATC codes, from the columns system, code, atc, the WHO's index, or tables of NDC, GSN and RxNorm."""
    from graphdb.sources import DrugMap

    load_source(context.obj, DrugMap(file), name, as_json)


@app.command()
def interactions(
    context: typer.Context,
    file: File,
    name: SourceName = None,
    drug_atc: Annotated[
        Path | None, typer.Option(help="For TWOSIDES: its compounds' ATC codes. Default: drug-atc.csv beside it.")
    ] = None,
    rarest: Annotated[
        int | None,
        typer.Option(min=1, help="For TWOSIDES: only so many of its rarest side effects. SafeDrug takes 40."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Drugs that interact, from the columns drug_a, drug_b and optionally severity, or from TWOSIDES."""
    from graphdb.sources import Interactions

    load_source(context.obj, Interactions(file, drug_atc, rarest), name, as_json)

"""`kg load` for knowledge."""

import typer

from cli.load.common import File, SourceName, load_source
from cli.options import AsJson

app = typer.Typer()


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

"""`kg load` for maps."""

import typer

from cli.load.common import File, SourceName, load_source
from cli.options import AsJson

app = typer.Typer()


@app.command()
def concept_map(context: typer.Context, file: File, name: SourceName = None, as_json: AsJson = False) -> None:
    """Links from codes to concepts, from the columns system, code, cui."""
    from graphdb.sources import ConceptMap

    load_source(context.obj, ConceptMap(file), name, as_json)

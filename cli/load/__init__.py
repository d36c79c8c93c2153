"""`kg load` and `kg unload`."""

import typer

from cli.load import knowledge, maps, patients
from cli.load.common import load_source, unload

app = typer.Typer(no_args_is_help=True, help="Load patients, knowledge or a map between them.")
for part in (patients, knowledge, maps):
    app.add_typer(part.app)

__all__ = ["app", "load_source", "unload"]

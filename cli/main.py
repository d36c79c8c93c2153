"""The entry point."""

import gc
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from cli import (
    analyze,
    cohort,
    db,
    demo,
    explain,
    explore,
    importance,
    load,
    page,
    predict,
    runs,
    status,
    stores,
    studies,
)
from cli.output import aside
from graphdb.errors import GraphError
from graphdb.home import Home
from ml.errors import RunError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(demo.demo)
app.add_typer(db.app, name="db")
app.add_typer(load.app, name="load")
for command in (
    load.unload,
    status.status,
    cohort.cohort,
    explore.subgraph,
    explore.query,
    runs.train,
    runs.evaluate,
    predict.predict,
    runs.scores,
    runs.writeback,
    explain.explain,
    explain.recommend,
    importance.importance,
    page.report,
    analyze.analyze,
    stores.export,
    studies.compare,
    studies.tune,
    studies.reproduce,
):
    app.command()(command)


@app.callback()
def choose_home(
    context: typer.Context,
    in_demo: Annotated[bool, typer.Option("--demo", help="Work in the demo's home, on its own server.")] = False,
) -> None:
    """Knowledge-graph models for patient records, on Neo4j. Research software, not a medical device."""
    context.obj = Home.locate(demo=in_demo)


def main(arguments: Sequence[str] | None = None) -> None:
    warnings.filterwarnings("ignore", "`torch.jit.script` is not supported")  # PyG's import, not the user's doing
    # Imports make millions of objects that never become garbage. Searching them often would slow every command.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="kg")
    except Exception as error:
        if _follows_ctrl_c(error):
            sys.exit(130)
        if not isinstance(error, GraphError | RunError | OSError):
            raise
        aside(f"Error: {error}")
        sys.exit(1)


def _follows_ctrl_c(error: BaseException | None) -> bool:
    """The Neo4j driver can fail in its own way while it cleans up after one."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _follows_ctrl_c(error.__context__))

"""Where a command that trains gets its data, and `kg export`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, Cohort, Sources
from cli.output import counted, print_json, say
from cli.progress import showing_progress, working
from graphdb.home import Home
from graphdb.progress import Progress

if TYPE_CHECKING:
    from ml.experiment import Store


@contextmanager
def opened(
    home: Home, cohort: str | None, sources: list[str] | None = None, snapshot: Path | None = None
) -> Iterator[tuple[Store, Progress]]:
    if snapshot is None:
        from ml.bridge import GraphStore

        with working(home) as (graph, progress):
            yield GraphStore(graph, cohort, sources or ()), progress
        return
    from ml.snapshot import Snapshot

    store = Snapshot(snapshot)
    if sources or cohort not in (None, store.name):
        raise typer.BadParameter(
            "It fixes the cohort and the sources. Give those to `kg export`.", param_hint="--snapshot"
        )
    with showing_progress() as progress:
        yield store, progress


def export(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="A new folder. It will hold patient data.")],
    cohort: Cohort = None,
    sources: Sources = None,
    hops: Annotated[int, typer.Option(min=1, max=3, help="The most that a model may read.")] = 2,
    fan_out: Annotated[int, typer.Option(min=1, help="The most edges a concept that a model may read.")] = 32,
    as_json: AsJson = False,
) -> None:
    """Save a snapshot, to train where there is no database."""
    from ml import snapshot

    with opened(context.obj, cohort, sources) as (store, progress):
        counts = snapshot.export(store, folder, hops, fan_out, progress)
    if as_json:
        print_json({"cohort": store.name, "folder": folder, **counts})
    else:
        say(f"Wrote {store.name} to {folder}: {counted(counts)}", "It holds patient data. Only you can read it.")

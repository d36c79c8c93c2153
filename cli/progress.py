"""Show progress on stderr: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cli.output import aside, printable
from graphdb.home import Home
from graphdb.progress import Progress

if TYPE_CHECKING:
    from graphdb.connection import Graph

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def working(home: Home) -> Iterator[tuple[Graph, Progress]]:
    """The graph, and the progress display that work on it reports to."""
    from graphdb.connection import connect

    with showing_progress() as progress, connect(home, progress) as graph:
        yield graph, progress


def import_driver_alone() -> None:
    """For commands that need no tables. The driver imports these where it finds them, which triples their start."""
    absent = [name for name in ("numpy", "pandas", "pyarrow") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(absent))  # type: ignore[arg-type]
    try:
        import neo4j  # noqa: F401
    finally:
        for name in absent:
            del sys.modules[name]


@contextmanager
def showing_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None, visible=False)

        def update(activity: str, done: int, total: int | None) -> None:
            bar.tasks[0].total = total  # `update` takes None to mean "as before"
            bar.update(task, description=printable(_describe(activity, done, total)), completed=done, visible=True)

        yield update


class _Lines:
    def __init__(self) -> None:
        self._start = self._last = time.monotonic()
        self._activity = ""

    def __call__(self, activity: str, done: int, total: int | None) -> None:
        # A step with no count reports only once, however long it takes.
        is_only_report = activity != self._activity and not (done or total)
        if time.monotonic() - (self._start if is_only_report else self._last) > _SECONDS_BETWEEN_LINES:
            aside(_describe(activity, done, total))
            self._last = time.monotonic()
        self._activity = activity


def _describe(activity: str, done: int, total: int | None) -> str:
    if total:
        return f"{activity}: {done:,} of {total:,}"
    return f"{activity}: {done:,}" if done else activity

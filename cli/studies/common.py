"""What the three commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import settings_of
from cli.stores import opened
from cli.studies.documents import Format
from graphdb.home import Home

if TYPE_CHECKING:
    from ml.studies.lab import Lab
    from ml.studies.lineup import Entry

Models = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="MODEL...",
        help="As for `kg train`, maybe with a preset or settings: har, har:paper, har:hops=1,size=64",
    ),
]
Preset = Annotated[str, typer.Option(help="For each MODEL that names none: default, or paper.")]
Seeds = Annotated[int, typer.Option(min=1, max=100, help="How often to train each model. The split is fixed.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Runs at once. Default: one a core, up to 4; one on a GPU.")]
Form = Annotated[Format, typer.Option("--format", help="How to print the tables.")]


def entries(models: list[str], preset: str) -> dict[str, Entry]:
    """By label, from MODEL or MODEL:ITEM,ITEM..., where an item is a preset or NAME=VALUE."""
    from ml.studies.lineup import BASELINES, Entry

    found = {}
    for text in models:
        model, _, items = text.partition(":")
        given = [item.strip() for item in items.split(",") if item.strip()]
        presets, settings = ([item for item in given if ("=" in item) == is_setting] for is_setting in (False, True))
        if len(presets) > 1:
            raise typer.BadParameter(f"{text!r} names two presets. Write settings as NAME=VALUE.", param_hint="MODEL")
        if not presets and preset != "default" and model not in BASELINES:
            presets = [preset]
        label = f"{model}:{','.join(presets + settings)}".removesuffix(":")
        found[label] = Entry(model, presets[0] if presets else "default", settings_of(settings))
    return found


@contextmanager
def laboratory(
    home: Home, cohort: str | None, sources: list[str] | None, jobs: int | None, snapshot: Path | None
) -> Iterator[Lab]:
    from ml.studies.lab import Lab

    with opened(home, cohort, sources, snapshot) as (store, progress):
        yield Lab(store, home.folder("studies"), jobs, progress)

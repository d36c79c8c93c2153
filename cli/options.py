"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Cohort = Annotated[str | None, typer.Option("--cohort", help="Needed only where several are loaded.")]
Sources = Annotated[
    list[str] | None, typer.Option("--source", help="Use only this knowledge source. May be given several times.")
]
RunName = Annotated[str, typer.Argument(metavar="RUN")]
TaskName = Annotated[str | None, typer.Option(help="diagnosis, medication or topn. Default: the model's own.")]
Epochs = Annotated[int | None, typer.Option(min=1, help="At most; training stops when validation does.")]
Device = Annotated[str | None, typer.Option(help="cpu, cuda or cuda:N. Default: CUDA where there is one.")]
Snapshot = Annotated[Path | None, typer.Option(help="Read this folder from `kg export`, and no database.")]
InteractionLimit = Annotated[
    float,
    typer.Option(
        min=0, help="How often chosen drugs may interact, as a multiple of the real rate: 0 never, inf freely."
    ),
]


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    """The values of an option that is written as KEY=VALUE."""
    parts = [text.partition("=") for text in given or []]
    for key, equals, _ in parts:
        if not (key and equals):
            raise typer.BadParameter(f"{key!r} must be written as KEY=VALUE.", param_hint=option)
    return {key: value for key, _, value in parts}


def settings_of(given: list[str] | None) -> dict[str, Any]:
    """The values of --set: numbers, true, false and null as in JSON, and anything else as text."""
    return {name.replace("-", "_"): _json_or_text(value) for name, value in pairs("--set", given).items()}


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text

"""Options that several commands share."""

import json
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Cohort = Annotated[str | None, typer.Option("--cohort", help="Needed only where several are loaded.")]
Sources = Annotated[
    list[str] | None, typer.Option("--source", help="Use only this knowledge source. May be given several times.")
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

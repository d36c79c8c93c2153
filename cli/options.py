"""Options that several commands share."""

from typing import Annotated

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

"""`kg cohort`."""

from pathlib import Path
from typing import Annotated

import typer

from cli.options import AsJson
from cli.output import print_json, print_table, say
from cli.progress import showing_progress

_CODES = "as 428, I50 or icd9proc:37.6, with all codes under it. May be repeated."


def cohort(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="For --cohort in other commands. With no criteria, it is only shown.")],
    base: Annotated[str | None, typer.Option("--from", help="Needed only where several cohorts are loaded.")] = None,
    codes: Annotated[
        list[str] | None, typer.Option("--code", help=f"From the first visit with a code, {_CODES}")
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option("--without-code", help="Leave out who has had this by the index visit.")
    ] = None,
    patients: Annotated[Path | None, typer.Option(help="A file with the column patient, and maybe visit.")] = None,
    cypher: Annotated[str | None, typer.Option(help="A read-only query that returns patient and visit.")] = None,
    min_age: Annotated[float | None, typer.Option(min=0, help="From the first visit at this age.")] = None,
    as_json: AsJson = False,
) -> None:
    """Choose patients from a loaded cohort, or show a cohort's table."""
    from cli.api import Workspace

    with showing_progress() as progress, Workspace(context.obj, progress) as space:
        if base or codes or without or patients or cypher or min_age is not None:
            criteria = {"patients": patients, "cypher": cypher, "min_age": min_age}
            found = space.choose(name, base, codes=codes or (), without_codes=without or (), **criteria)
        else:
            found = space.describe(name)
    if as_json:
        print_json(found)
        return
    if found["attrition"]:
        print_table(found["attrition"], "Attrition")
    print_table([{"": key, name: value} for key, value in found["characteristics"].items()], "Characteristics")
    say(*found["notes"])

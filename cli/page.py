"""`kg report`."""

from pathlib import Path
from typing import Annotated

import typer

from cli.options import AsJson
from cli.output import print_json, say
from cli.progress import working
from ml.runs import Runs


def report(
    context: typer.Context,
    names: Annotated[list[str], typer.Argument(metavar="RUN...")],
    out: Annotated[Path, typer.Option(dir_okay=False, help="The HTML file to write.")],
    patients: Annotated[
        list[str] | None, typer.Option("--patient", help="Add this patient's explanation. May be repeated.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write one HTML page on some runs, with no patient's data unless you ask."""
    runs = [Runs(context.obj.folder("runs")).open(name) for name in names]
    if not out.parent.is_dir():
        raise typer.BadParameter(f"There is no folder {out.parent}.", param_hint="--out")
    from ml.bridge import explain_patient, restored
    from ml.reports import write_report
    from ml.reports.sections import section_on

    with working(context.obj) as (graph, progress):
        explanations = [explain_patient(graph, run, patient) for patient in patients or [] for run in runs]
        sections = [section_on(run, restored(graph, run), progress) for run in runs]
    write_report(sections, explanations, out)
    if as_json:
        print_json({"runs": names, "out": out, "patients": patients or []})
    else:
        say(f"Wrote {out}" + (". It holds data of single patients." if patients else ""))

"""`kg compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli import options
from cli.design import with_design
from cli.output import counted, print_json
from cli.studies.common import Form, Jobs, Models, Preset, Seeds, entries, laboratory
from cli.studies.documents import Block, Format, Table, print_document

if TYPE_CHECKING:
    from ml.design import Design
    from ml.studies.comparison import Comparison


@with_design
def compare(
    context: typer.Context,
    design: Design,
    models: Models = None,
    scores: Annotated[
        list[Path] | None,
        typer.Option(help="An outside model's scores, laid out as `kg scores` does. May be repeated."),
    ] = None,
    task: options.TaskName = None,
    preset: Preset = "default",
    seeds: Seeds = 5,
    epochs: options.Epochs = None,
    trials: Annotated[int, typer.Option(min=0, help="First tune every row with so many trials.")] = 0,
    metrics: Annotated[
        list[str] | None, typer.Option("--metric", help="A column, as recall@20 or rare/recall@20. May be repeated.")
    ] = None,
    cohort: options.Cohort = None,
    sources: options.Sources = None,
    snapshot: options.Snapshot = None,
    device: options.Device = None,
    jobs: Jobs = None,
    form: Form = Format.TEXT,
    as_json: options.AsJson = False,
) -> None:
    """Find the best model, and whether the knowledge graph helped."""
    from ml.studies import comparison
    from ml.studies.lineup import Lineup

    if not (models or scores):
        raise typer.BadParameter("Name at least one, or give --scores.", param_hint="MODEL")
    lineup = Lineup.of(entries(models or [], preset), task, design, device, epochs)
    with laboratory(context.obj, cohort, sources, jobs, snapshot) as lab:
        outside = {str(file): comparison.outside_result(lab, lineup, file) for file in scores or []}
        result = comparison.compare(lab, lineup, seeds, trials=trials, metrics=metrics or (), finished=outside)
    if as_json:
        print_json(result)
    else:
        print_document(_blocks(result), form)


def _blocks(result: Comparison) -> list[Block]:
    scores = [
        {"model": row.label} | {name: estimate.text() for name, estimate in row.test.items()} for row in result.rows
    ]
    differences = [
        {"model": one.label, "minus": one.against} | {name: estimate.text("+") for name, estimate in one.test.items()}
        for one in result.differences
    ]
    tuned = f" Every row was tuned on validation, with up to {result.trials} trials." if result.trials else ""
    return [
        f"Task {result.task} on {result.cohort}. Patients: {counted(result.patients)}. Seeds: {result.seeds}.{tuned}",
        Table("Test scores, with 95% intervals over patients and seeds", scores),
        *([Table("Paired differences, with 95% intervals", differences)] if differences else []),
        *result.verdicts,
        *result.notes,
    ]

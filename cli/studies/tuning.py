"""`kg tune`."""

import json
import shlex
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli import options
from cli.output import print_json, print_table, say
from cli.studies.common import Jobs, Models, Preset, entries, laboratory

if TYPE_CHECKING:
    from ml.experiment import Experiment


def tune(
    context: typer.Context,
    models: Models,
    task: options.TaskName = None,
    preset: Preset = "default",
    trials: Annotated[int, typer.Option(min=1, help="For each model and baseline; the first is as given.")] = 20,
    epochs: options.Epochs = None,
    cohort: options.Cohort = None,
    sources: options.Sources = None,
    drug_level: options.DrugLevel = "given",
    rules: options.Rules = None,
    items: options.Items = "all",
    severity: options.Severity = "moderate",
    training_patients: options.TrainingPatients = None,
    device: options.Device = None,
    jobs: Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Search for better settings, on validation data only."""
    from ml.design import Design
    from ml.studies import tuning
    from ml.studies.lineup import Lineup

    design = Design(
        drug_level=drug_level, rules=rules, items=items, severity=severity, training_patients=training_patients
    )
    lineup = Lineup.of(entries(models, preset), task, design, device, epochs)
    with laboratory(context.obj, cohort, sources, jobs) as lab:
        searches, metric = tuning.tune(lab, lineup.everyone, trials), lab.task(lineup.first).watched
    data = [("cohort", lab.cohort.name), *(("source", source) for source in sources or ())]
    found: dict[str, dict[str, Any]] = {
        label: {
            "as_given": search.trials[0].validation,
            "best": search.best.validation,
            "settings": search.best.experiment.changes,
            "command": _train_command(search.best.experiment, data, context.obj.is_demo),
            "trials": [{"settings": one.experiment.changes, "validation": one.validation} for one in search.trials],
        }
        for label, search in searches.items()
    }
    if as_json:
        print_json({"cohort": lab.cohort.name, "task": lineup.first.task_name, "metric": metric, "models": found})
        return
    say(f"Validation {metric} on {lab.cohort.name}. The best trial's score is optimistic: report test scores.", "")
    rows = [
        {"model": label, "trials": len(one["trials"]), "as given": one["as_given"], "best": one["best"]}
        for label, one in found.items()
    ]
    print_table(rows)
    say("", *(one["command"] for one in found.values()))


def _train_command(experiment: "Experiment", data: list[tuple[str, str]], in_demo: bool) -> str:
    from ml.design import STANDARD

    given = [
        ("task", experiment.task_name),
        *([("preset", experiment.preset)] if experiment.preset != "default" else []),
        *data,
        *((name, value) for name, value in vars(experiment.design).items() if value != getattr(STANDARD, name)),
        *([("device", experiment.device)] if experiment.device else []),
        *(("set", f"{name}={_typed(value)}") for name, value in experiment.changes.items()),
    ]
    words = (word for name, value in given for word in (f"--{name.replace('_', '-')}", str(value)))
    return shlex.join(["kg", *["--demo"] * in_demo, "train", experiment.model, *words])


def _typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)

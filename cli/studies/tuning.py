"""`kg tune`."""

import json
import shlex
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli import options
from cli.design import OPTIONS, with_design
from cli.output import print_json, print_table, say
from cli.studies.common import Jobs, Models, Preset, entries, laboratory

if TYPE_CHECKING:
    from ml.design import Design
    from ml.experiment import Experiment


@with_design
def tune(
    context: typer.Context,
    design: Design,
    models: Models,
    task: options.TaskName = None,
    preset: Preset = "default",
    trials: Annotated[int, typer.Option(min=1, help="For each model and baseline; the first is as given.")] = 20,
    epochs: options.Epochs = None,
    cohort: options.Cohort = None,
    sources: options.Sources = None,
    snapshot: options.Snapshot = None,
    device: options.Device = None,
    jobs: Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Search for better settings, on validation data only."""
    from ml.studies import tuning
    from ml.studies.lineup import Lineup

    lineup = Lineup.of(entries(models or [], preset), task, design, device, epochs)
    with laboratory(context.obj, cohort, sources, jobs, snapshot) as lab:
        searches, metric = tuning.tune(lab, lineup.everyone, trials), lab.task(lineup.first).watched
    data = [("cohort", lab.cohort.name), *(("source", source) for source in sources or ())]
    data += [("snapshot", str(snapshot))] if snapshot else []
    data += [(name, context.params[name]) for name, option in OPTIONS.items() if context.params[name] != option.default]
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


def _train_command(experiment: Experiment, data: list[tuple[str, Any]], in_demo: bool) -> str:
    given = [
        ("task", experiment.task_name),
        *([("preset", experiment.preset)] if experiment.preset != "default" else []),
        *data,
        *([("device", experiment.device)] if experiment.device else []),
        *(("set", f"{name}={_typed(value)}") for name, value in experiment.changes.items()),
    ]
    words = [
        word for name, value in given for word in [f"--{name.replace('_', '-')}", *[str(value)] * (value is not True)]
    ]
    return shlex.join(["kg", *["--demo"] * in_demo, "train", experiment.model, *words])


def _typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)

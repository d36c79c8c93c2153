"""`kg train`, `kg evaluate` and `kg writeback`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cli.design import with_design
from cli.options import (
    AsJson,
    Cohort,
    Device,
    Epochs,
    InteractionLimit,
    RunName,
    Snapshot,
    Sources,
    TaskName,
    settings_of,
)
from cli.output import counted, print_json, say
from cli.progress import working
from cli.report import print_report
from cli.stores import opened
from graphdb.home import Home
from ml.runs import Run, Runs

if TYPE_CHECKING:
    from ml.design import Design

_BACKBONES = "lstm, dipole, retain, raim, stagenet, hitanet"
_MODELS = (
    f"For diagnosis: har, gcn, rgcn, dgrnn, medpath, {_BACKBONES}. For medication and topn: diffkg. "
    "For topn: kgcn, kgat, kgin, multivae, cdae, diffrec, ease. Baselines: frequency, history, logistic."
)


@with_design
def train(
    context: typer.Context,
    design: Design,
    model: Annotated[str, typer.Argument(help=_MODELS)],
    task: TaskName = None,
    preset: Annotated[str, typer.Option(help="default, or paper for the published settings.")] = "default",
    run: Annotated[str | None, typer.Option(help="The run's name. Default: MODEL-COHORT.")] = None,
    epochs: Epochs = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="For weights and batches. The split is fixed.")] = 0,
    cohort: Cohort = None,
    sources: Sources = None,
    backbone: Annotated[str | None, typer.Option(help=f"Under a knowledge encoder: {_BACKBONES}.")] = None,
    hops: Annotated[int | None, typer.Option(min=1, max=3, help="How far a knowledge encoder looks.")] = None,
    layers: Annotated[int | None, typer.Option(min=1, max=3, help="Default: as many as hops.")] = None,
    heads: Annotated[int | None, typer.Option(min=1, max=64, help="HAR's attention heads.")] = None,
    self_weight: Annotated[
        float | None, typer.Option("--lambda", min=0, max=1, help="A code's own share; 1 is the bare backbone.")
    ] = None,
    ablation: Annotated[str | None, typer.Option(help="Of HAR: relation-only, node-only or no-state.")] = None,
    scope: Annotated[Literal["narrow", "wide"] | None, typer.Option(help="narrow is the HAR paper's graph.")] = None,
    settings: Annotated[list[str] | None, typer.Option("--set", help="Any setting of the model: NAME=VALUE")] = None,
    control: Annotated[
        Literal["none", "shuffled"] | None, typer.Option(help="In place of the knowledge graph.")
    ] = None,
    snapshot: Snapshot = None,
    device: Device = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the last epoch of an unfinished run.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train a model, and measure it on the test split."""
    from ml.experiment import Experiment
    from ml.models.graph import SCOPES
    from ml.team import is_leader

    named: dict[str, Any] = {"epochs": epochs, "backbone": backbone, "hops": hops, "layers": layers, "heads": heads}
    named |= {"self_weight": self_weight, "ablation": ablation}
    changes = {name: value for name, value in named.items() if value is not None} | settings_of(settings)
    changes = {**SCOPES[scope], **changes} if scope else changes
    experiment = Experiment(model, task, preset, seed, device, changes, design, control)
    with opened(context.obj, cohort, sources, snapshot) as (store, progress):
        if not is_leader():
            experiment.assist(store)
            return
        trained = experiment.run(store, Runs(context.obj.folder("runs")), run, progress, resume=resume)
    if as_json:
        print_json(trained.report())
    else:
        print_report(trained.report())


def evaluate(
    context: typer.Context,
    name: RunName,
    cohort: Annotated[str | None, typer.Option(help="Measure it on this other cohort.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a run's test metrics beside the frequency baseline's."""
    run = Runs(context.obj.folder("runs")).open(name)
    report = run.report()
    if cohort not in (None, report["cohort"]):
        from ml.bridge import evaluate_on

        with working(context.obj) as (graph, _):
            report = evaluate_on(graph, run, str(cohort))
    if as_json:
        print_json(report)
    else:
        print_report(report, in_full=True)


def scores(
    context: typer.Context,
    name: RunName,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The Parquet file to write.")],
    as_json: AsJson = False,
) -> None:
    """Save every score of a run on its test split, with the labels."""
    run = Runs(context.obj.folder("runs")).open(name)
    from ml.bridge import restored
    from ml.scores import write_scores

    with working(context.obj) as (graph, progress):
        rows = write_scores(restored(graph, run), out, progress)
    if as_json:
        print_json({"run": name, "out": out, "rows": rows})
    else:
        say(f"Wrote {rows:,} rows to {out}")


def writeback(
    context: typer.Context,
    name: RunName,
    remove: Annotated[bool, typer.Option("--remove", help="Take the run's results out of the graph.")] = False,
    top: Annotated[int, typer.Option(min=1, max=1000, help="Ranks for each visit or patient.")] = 20,
    attended: Annotated[
        int, typer.Option(min=0, max=1000, help="Strongest edges a visit, and again of those to a prediction.")
    ] = 10,
    everyone: Annotated[
        bool, typer.Option("--all", help="Write a large cohort whole, not only its test split.")
    ] = False,
    interaction_limit: InteractionLimit = 1,
    as_json: AsJson = False,
) -> None:
    """Write a run's results into the graph."""
    if remove:
        _remove(context.obj, name, as_json)
        return
    run = Runs(context.obj.folder("runs")).open(name)
    bounds = {"top": top, "attended": attended, "everyone": everyone, "interaction_limit": interaction_limit}
    write_results(context.obj, run, as_json, **bounds)


def write_results(home: Home, run: Run, as_json: bool = False, **bounds: Any) -> None:
    from ml.bridge import write_back
    from ml.findings import Bounds

    with working(home) as (graph, progress):
        summary = write_back(graph, run, Bounds(**bounds), progress)
    if as_json:
        print_json(summary)
    else:
        say(f"Wrote back {run.name}: {counted(summary.written)}", *summary.notes)


def _remove(home: Home, name: str, as_json: bool) -> None:
    from graphdb.writeback import remove

    with working(home) as (graph, progress):
        removed = remove(graph, name, progress)
    if not removed:
        Runs(home.folder("runs")).open(name)  # a name that is nowhere is a mistake, and this says so
    if as_json:
        print_json({"run": name, "removed": removed})
    else:
        say(f"Removed the results of {name} from the graph." if removed else f"The graph holds no results of {name}.")

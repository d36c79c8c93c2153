"""`kg train`, `kg evaluate` and `kg writeback`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cli.options import (
    AsJson,
    Cohort,
    Device,
    DrugLevel,
    Epochs,
    InteractionLimit,
    Items,
    Rules,
    RunName,
    Severity,
    Sources,
    TaskName,
    TrainingPatients,
    settings_of,
)
from cli.output import counted, print_json, say
from cli.progress import working
from cli.report import print_report
from graphdb.home import Home
from ml.runs import Run, Runs

if TYPE_CHECKING:
    from ml.experiment import Experiment

_BACKBONES = "lstm, dipole, retain, raim, stagenet, hitanet"
_MODELS = (
    f"For diagnosis: har, gcn, rgcn, dgrnn, medpath, {_BACKBONES}. For medication and topn: diffkg. "
    "For topn: kgcn, kgat, kgin, multivae, cdae, diffrec, ease. Baselines: frequency, history, logistic."
)


def train(
    context: typer.Context,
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
    drug_level: DrugLevel = "given",
    rules: Rules = None,
    items: Items = "all",
    severity: Severity = "moderate",
    training_patients: TrainingPatients = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Train a model, and measure it on the test split."""
    from ml.design import Design
    from ml.experiment import Experiment
    from ml.models.graph import SCOPES

    named: dict[str, Any] = {"epochs": epochs, "backbone": backbone, "hops": hops, "layers": layers, "heads": heads}
    named |= {"self_weight": self_weight, "ablation": ablation}
    changes = {name: value for name, value in named.items() if value is not None} | settings_of(settings)
    changes = {**SCOPES[scope], **changes} if scope else changes
    design = Design(
        drug_level=drug_level, rules=rules, items=items, severity=severity, training_patients=training_patients
    )
    experiment = Experiment(model, task, preset, seed, device, changes, design, control)
    trained = run_experiment(context.obj, experiment, run, cohort, sources)
    if as_json:
        print_json(trained.report())
    else:
        print_report(trained)


def evaluate(context: typer.Context, name: RunName, as_json: AsJson = False) -> None:
    """Show a run's test metrics beside the frequency baseline's."""
    run = Runs(context.obj.folder("runs")).open(name)
    if as_json:
        print_json(run.report())
    else:
        print_report(run, in_full=True)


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


def run_experiment(
    home: Home, experiment: "Experiment", name: str | None, cohort: str | None, sources: list[str] | None = None
) -> Run:
    from ml.bridge import GraphStore

    with working(home) as (graph, progress):
        return experiment.run(GraphStore(graph, cohort, sources or ()), Runs(home.folder("runs")), name, progress)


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

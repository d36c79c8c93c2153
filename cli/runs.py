"""`kg train`, `kg evaluate` and `kg writeback`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.options import AsJson, Cohort, Sources, settings_of
from cli.output import counted, print_json, print_table, say
from cli.progress import working
from graphdb.home import Home
from ml.runs import Run, Runs

if TYPE_CHECKING:
    from ml.experiment import Experiment

RunName = Annotated[str, typer.Argument(metavar="RUN")]


def train(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help="har, diffkg, lstm (HAR without the graph) or frequency.")],
    task: Annotated[str | None, typer.Option(help="diagnosis for har and lstm, topn for diffkg.")] = None,
    preset: Annotated[str, typer.Option(help="default, or paper for the published settings.")] = "default",
    run: Annotated[str | None, typer.Option(help="The run's name. Default: MODEL-COHORT.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="At most; training stops when validation does.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="For weights and batches. The split is fixed.")] = 0,
    cohort: Cohort = None,
    sources: Sources = None,
    backbone: Annotated[str | None, typer.Option(help="HAR's temporal model: lstm.")] = None,
    hops: Annotated[int | None, typer.Option(min=1, max=3, help="How far HAR looks, and its layers.")] = None,
    settings: Annotated[list[str] | None, typer.Option("--set", help="Any setting of the model: NAME=VALUE")] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda or cuda:N. Default: CUDA where there is one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train a model, and measure it on the test split."""
    from ml.experiment import Experiment

    given = {"epochs": epochs, "backbone": backbone, "hops": hops}
    changes = {name: value for name, value in given.items() if value is not None} | settings_of(settings)
    trained = run_experiment(context.obj, Experiment(model, task, preset, seed, device, changes), run, cohort, sources)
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
    as_json: AsJson = False,
) -> None:
    """Write a run's results into the graph."""
    if remove:
        _remove(context.obj, name, as_json)
        return
    run = Runs(context.obj.folder("runs")).open(name)
    write_results(context.obj, run, as_json, top=top, attended=attended, everyone=everyone)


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


def print_report(run: Run, *, in_full: bool = False) -> None:
    report = run.report()
    epochs = f", best epoch {report['best_epoch']} of {len(report['epochs'])}" if report["epochs"] else ""
    say(
        "Run {run}: {model} for {task} on {cohort}, {seconds:.0f} s".format_map(report) + epochs,
        f"Patients: {counted(report['patients'])}",
        f"Knowledge: {report['edges_used']:,} edges around {report['codes_mapped']:,} of {report['codes']:,} codes",
    )
    names = sorted(report["test"]) if in_full else ["precision@10", "recall@20", "ndcg@20"]
    columns = ("test", "frequency_baseline", "validation")
    print_table([{"metric": name} | {key.replace("_", " "): report[key][name] for key in columns} for name in names])
    if in_full:
        groups = ("rarest fifth", "second", "third", "fourth", "commonest fifth")
        by_frequency = report["test_by_frequency"].items()
        rows = [{"metric": name} | dict(zip(groups, values, strict=True)) for name, values in by_frequency]
        print_table(rows, "Test accuracy by how often a code occurs in training")
    say(*report["notes"])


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

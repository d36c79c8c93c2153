"""`kg importance`."""

from itertools import groupby, islice
from typing import Annotated, Any

import typer

from cli.options import AsJson
from cli.output import print_json, print_table, say
from cli.progress import working
from ml.runs import Runs


def importance(
    context: typer.Context,
    names: Annotated[list[str], typer.Argument(metavar="RUN...", help="Runs that differ only in their seed.")],
    targets: Annotated[
        list[str] | None, typer.Option("--target", help="A label's code. May be repeated. Default: the 3 commonest.")
    ] = None,
    only_new: Annotated[bool, typer.Option("--new", help="Count only diagnoses that are new to a patient.")] = False,
    edges: Annotated[int, typer.Option(min=0, help="Try so many of the most attended triples a target.")] = 20,
    patients: Annotated[int, typer.Option(min=2, help="Use at most so many test patients.")] = 2000,
    top: Annotated[int, typer.Option(min=1, help="Rows a table. --json has all.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Rank predicates and edges by what test accuracy loses without them."""
    runs = [Runs(context.obj.folder("runs")).open(name) for name in names]
    from ml.bridge import importance_of

    with working(context.obj) as (graph, progress):
        found = importance_of(graph, runs, targets or (), edges, progress, only_new=only_new, patients=patients)
    if as_json:
        print_json(found)
        return
    say(f"Without each, on {found['patients']:,} test patients and {len(runs)} runs. Above zero, it was of use.")
    for part in ("predicates", "edges"):
        for target, effects in groupby(found[part], lambda effect: effect["target"]):
            print_table([_row(effect, len(runs)) for effect in islice(effects, top)], f"{part.title()}, for {target}")
    say("", *found["notes"])


def _row(effect: dict[str, Any], runs: int) -> dict[str, Any]:
    is_edge = "subject" in effect
    return {
        "removed": "{subject} -{predicate}-> {object}".format(**effect) if is_edge else effect["predicate"],
        "patients": effect["patients"],
        "log loss rises (95%)": "{loss_rise:+.1e} ({low:+.1e}, {high:+.1e})".format(**effect),
        "ndcg@10 falls" if effect["target"] == "all" else "average precision falls": effect["accuracy_fall"],
        "runs agreeing": f"{effect['runs_agreeing']} of {runs}",
        **({"PubMed": " ".join(effect["pmids"][:2])} if is_edge else {}),
    }

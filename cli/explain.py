"""`kg explain` and `kg recommend`."""

import re
import sys
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, InteractionLimit, RunName
from cli.output import aside, print_json, print_table, say
from cli.progress import working
from ml.runs import Runs

if TYPE_CHECKING:
    from ml.explaining import Explanation

Top = Annotated[
    int, typer.Option(min=1, max=100, help="Ranks to explain. A chosen drug is explained whatever its rank.")
]
_VISITS_PRINTED = 6


def explain(
    context: typer.Context,
    name: RunName,
    patient: str,
    visit: Annotated[str | None, typer.Option(help="Read only up to this visit. Default: the last.")] = None,
    top: Top = 5,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Also draw it, as .svg, .png or .pdf.")] = None,
    interaction_limit: InteractionLimit = 1,
    as_json: AsJson = False,
) -> None:
    """Show what drove a patient's top predictions."""
    run = Runs(context.obj.folder("runs")).open(name)
    if out and out.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise typer.BadParameter("It must end in .svg, .png or .pdf.", param_hint="--out")
    from ml.bridge import explain_patient
    from ml.wording import labelled

    with working(context.obj) as (graph, _):
        found = explain_patient(graph, run, patient, visit, top, interaction_limit)
    if out:
        from ml.pictures.explanation import draw

        draw(found, out)
    if as_json:
        print_json(found)
        return
    shown = found.visits[-_VISITS_PRINTED:]
    rows = [one | {"codes": [labelled(code["code"], code["name"]) for code in one["codes"]]} for one in shown]
    print_table(rows, f"Patient {patient}: the last {len(shown)} of {len(found.visits)} visits")
    titles = {"diagnosis": "Predicted after visit {visit}", "medication": "Recommended for visit {visit}"}
    _print_reasons(found, titles.get(found.task, "Recommended").format(**shown[-1]))


def recommend(
    context: typer.Context,
    arguments: Annotated[
        list[str],
        typer.Argument(metavar='RUN... "CONDITIONS"', help="Then names or codes, between commas or else semicolons."),
    ],
    top: Top = 10,
    use_lay: Annotated[bool, typer.Option("--lay", help="Match everyday wording with a local language model.")] = False,
    interaction_limit: InteractionLimit = 1,
    as_json: AsJson = False,
) -> None:
    """Recommend drugs for some conditions. For research, not for care."""
    *names, conditions = arguments
    phrases = [phrase for part in re.split(";" if ";" in conditions else ",", conditions) if (phrase := part.strip())]
    if not names or not phrases:
        raise typer.BadParameter('Name a run and then the conditions: kg recommend RUN "sepsis, hypertension"')
    runs = [Runs(context.obj.folder("runs")).open(name) for name in names]
    from cli.phrases import Matcher, refuse
    from ml.recommending import recommend_for

    found = []
    for run in runs:
        matcher = Matcher(run, use_lay=use_lay, ask=_ask if sys.stdin.isatty() and sys.stderr.isatty() else refuse)
        taken = [matcher.take(phrase) for phrase in phrases]
        found.append((taken, recommend_for(run, [vars(one) for one in taken if one.code], top, interaction_limit)))
    if as_json:
        print_json(
            [
                {"run": one.run, "conditions": taken, "drugs": one.predictions, "notes": one.notes}
                for taken, one in found
            ]
        )
        return
    for taken, explanation in found:
        rows = [{"phrase": one.phrase, "code": one.code, "taken as": one.name, "by": one.how} for one in taken]
        print_table(rows, f"Conditions, as {explanation.run} reads them")
        _print_reasons(explanation, f"Recommended by {explanation.run}")
    if len(found) > 1:
        columns = [[drug.name + " *" * bool(drug.chosen) for drug in one.predictions] for _, one in found]
        print_table([dict(zip(names, row, strict=True)) for row in zip_longest(*columns)], "Side by side; * is chosen")


def _print_reasons(found: Explanation, title: str) -> None:
    from ml.wording import heading, reasons

    say("", title)
    for prediction in found.predictions:
        say(heading(prediction), *(f"   {line}" for line in reasons(prediction)))
    say(*found.notes)


def _ask(phrase: str, choices: Sequence[str]) -> int:
    return _answer(phrase, tuple(choices))


@cache
def _answer(phrase: str, choices: tuple[str, ...]) -> int:
    aside("\n".join([f"Which is {phrase!r}?", *(f"  {number}. {text}" for number, text in enumerate(choices, 1))]))
    while not 0 <= (number := typer.prompt("Its number, or 0 for none of these", type=int, err=True)) <= len(choices):
        pass
    if not number:
        raise typer.Abort
    return int(number) - 1

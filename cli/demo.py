"""`kg demo`: the other commands, in order, on generated data."""

from typing import Annotated

import typer

from cli.db import open_browser
from cli.load import load_source
from cli.output import print_table, say
from cli.progress import working
from cli.report import print_report
from cli.runs import write_results
from cli.stores import opened
from graphdb.home import Home
from ml.runs import Runs


def demo(browser: Annotated[bool, typer.Option(help="End in Neo4j Browser.")] = True) -> None:
    """Try it all on generated data.

    Loads a cohort and a knowledge graph, trains both models, writes back, and explains a prediction.
    """
    from graphdb.demo import generate

    home = Home.locate(demo=True)
    say("The demo's patients and knowledge graph are generated. Its figures say nothing about real patients.", "")
    cohort, *others = generate(home.folder("generated"))
    for source in (cohort, *others):
        load_source(home, source)

    from ml.experiment import Experiment

    runs = []
    for experiment in (Experiment("har"), Experiment("diffkg")):
        say("")
        with opened(home, cohort.default_name) as (store, progress):
            runs.append(experiment.run(store, Runs(home.folder("runs")), progress=progress))
        print_report(runs[-1].report())
        write_results(home, runs[-1])
    _explain_one(home, runs[0].name)
    say("", "Go on with `kg --demo status` or `kg --demo query`. `kg --demo db stop` stops the demo's server.")
    if browser:
        open_browser(home)


def _explain_one(home: Home, run: str) -> None:
    """Show one held-out patient."""
    from graphdb.queries import Question

    with working(home) as (graph, _):
        [example] = Question.of("new_diagnoses", {"run": run, "limit": 1}).rows(graph)
        patient, visit = example["patient"], example["after_visit"]
        visits = list(Question.of("timeline", {"patient": patient}).rows(graph))
        asked = {"run": run, "patient": patient, "visit": visit, "top": max(example["rank"], 3)}
        reasons = list(Question.of("why", asked).rows(graph))
    latest = [row for row in visits if row["visit"] <= visit][-2:]
    print_table([{key: row[key] for key in ("visit", "diagnoses")} for row in latest], f"Generated patient {patient}")
    options = " ".join(f"--param {key}={value}" for key, value in asked.items())
    print_table(reasons, f"Predicted after visit {visit} (kg --demo query why {options})")

"""`kg analyze`."""

from typing import Annotated

import typer

from cli.options import AsJson, Cohort, Sources
from cli.output import print_json, print_table, say
from cli.progress import working


def analyze(
    context: typer.Context,
    similar_to: Annotated[
        str | None, typer.Option(metavar="PATIENT", help="Instead, list the patients with the most alike diagnoses.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, max=10_000, help="Rows to show.")] = 10,
    cohort: Cohort = None,
    sources: Sources = None,
    as_json: AsJson = False,
) -> None:
    """Write concepts' centrality and communities, with Graph Data Science."""
    from graphdb import analysis

    with working(context.obj) as (graph, progress):
        if similar_to is None:
            found = analysis.rank_concepts(graph, sources or (), top, progress)
        else:
            found = {"patient": similar_to, "similar": analysis.similar_patients(graph, similar_to, cohort, top)}
    if as_json:
        print_json(found)
    elif similar_to is None:
        say(
            "Wrote centrality and community on {concepts:,} concepts, in {community_count:,} communities.".format(
                **found
            )
        )
        print_table(found["central"], "The most central concepts, by PageRank")
        print_table(found["communities"], "The largest communities")
    elif found["similar"]:
        print_table(found["similar"], f"Patients like {similar_to}, by the Jaccard index of their diagnoses")
    else:
        say(f"No other patient shares a diagnosis with {similar_to}.")

"""`kg subgraph` and `kg query`."""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain, islice
from typing import Annotated, Any

import typer

from cli.options import AsJson, Cohort, Sources, pairs
from cli.output import aside, counted, print_csv, print_json, print_table, say
from cli.progress import import_driver_alone, showing_progress, working

_TABLE_ROWS = 1_000


def subgraph(
    context: typer.Context,
    visit: str,
    hops: Annotated[int, typer.Option(min=1, max=3)] = 1,
    fan_out: Annotated[
        int | None,
        typer.Option(min=1, help="Follow only each concept's best-evidenced edges, and none to a generic concept."),
    ] = None,
    cohort: Cohort = None,
    sources: Sources = None,
    as_json: AsJson = False,
) -> None:
    """Show the knowledge around one visit.

    That is all concepts within so many hops of its diagnoses' concepts, and all edges among them.
    """
    import_driver_alone()
    from graphdb.subgraph import visit_subgraph

    with working(context.obj) as (graph, _):
        found = visit_subgraph(graph, visit, hops, cohort=cohort, sources=sources or (), fan_out=fan_out)
    if as_json:
        print_json(vars(found))
        return
    say(
        f"Visit {visit}: "
        + counted({"seeds": len(found.seeds), "concepts": len(found.nodes), "edges": len(found.edges)})
    )
    edges = found.edges[: _TABLE_ROWS + 1]
    _print_rows([dict(zip(("subject", "predicate", "object"), edge, strict=True)) for edge in edges])


def query(
    context: typer.Context,
    name_or_cypher: Annotated[str | None, typer.Argument(help="Leave it out to list the saved queries.")] = None,
    param: Annotated[list[str] | None, typer.Option(help="KEY=TEXT, or KEY:=JSON for a number or a list.")] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Run a saved query or your own Cypher, read-only."""
    import_driver_alone()
    from graphdb.connection import connect
    from graphdb.queries import Question, saved_queries

    if as_json and as_csv:
        raise typer.BadParameter("Choose either that or --json.", param_hint="--csv")
    show = print_csv if as_csv else _print_list if as_json else _print_rows
    if name_or_cypher is None:
        show(
            {
                "query": name,
                "parameters": " ".join(_usage(*item) for item in saved.parameters.items()),
                "answers": saved.purpose,
            }
            for name, saved in saved_queries().items()
        )
        return
    question = Question.of(name_or_cypher, dict(_typed(*pair) for pair in pairs("--param", param).items()))
    with ExitStack() as stack:
        with showing_progress() as progress:  # whose bar must be gone before the first row is printed
            graph = stack.enter_context(connect(context.obj, progress))
        rows = question.rows(graph)
        first = list(islice(rows, 1))
        if not first and question.is_saved and {"run", "patient"} <= set(question.parameters):
            aside("The saved query `patients` lists those whose results this run has written back.")
        show(chain(first, rows))


def _print_list(rows: Iterable[dict[str, Any]]) -> None:
    print_json(list(rows))


def _print_rows(answer: Iterable[dict[str, Any]]) -> None:
    rows = list(islice(answer, _TABLE_ROWS + 1))
    if not rows:
        aside("No rows.")
        return
    print_table(rows[:_TABLE_ROWS])
    if len(rows) > _TABLE_ROWS:
        aside(f"These are the first {_TABLE_ROWS:,} rows. --json prints all.")


def _usage(parameter: str, default: str | None) -> str:
    return parameter if default is None else f"[{parameter}={default}]"


def _typed(key: str, value: str) -> tuple[str, Any]:
    """A plain value stays text, since ids are text even where they look like numbers."""
    if not key.endswith(":"):
        return key, value
    try:
        return key[:-1], json.loads(value)
    except ValueError:
        raise typer.BadParameter(
            f"{value!r} is not JSON. For text, write {key[:-1]}=...", param_hint="--param"
        ) from None

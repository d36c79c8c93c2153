"""`kg load` for knowledge."""

from pathlib import Path
from typing import Annotated

import typer

from cli.load.common import File, SourceName, load_source
from cli.options import AsJson

app = typer.Typer()

_SEVERAL = "Separate several by commas, or repeat the option."
Predicates = Annotated[list[str] | None, typer.Option("--predicate", help=f"Keep only this predicate. {_SEVERAL}")]
Semtypes = Annotated[
    list[str] | None,
    typer.Option("--semtype", help=f"Keep only rows whose subject and object both have such a type: dsyn. {_SEVERAL}"),
]
MinEvidence = Annotated[int, typer.Option(min=1, help="Keep only triples with so many papers, or as high a count.")]
Generic = Annotated[
    Path | None, typer.Option(help="More concepts to mark as generic: NLM's GENERIC_CONCEPT file, or a column cui.")
]


@app.command()
def semmed(
    context: typer.Context,
    file: File,
    name: SourceName = None,
    predicates: Predicates = None,
    semtypes: Semtypes = None,
    min_evidence: MinEvidence = 1,
    generic: Generic = None,
    citations: Annotated[Path | None, typer.Option(help="SemMedDB's CITATIONS table, for --until.")] = None,
    until: Annotated[int | None, typer.Option(min=1600, metavar="YEAR", help="Leave out later papers.")] = None,
    sentences: Annotated[Path | None, typer.Option(help="SemMedDB's SENTENCE table, to quote one an edge.")] = None,
    as_json: AsJson = False,
) -> None:
    """SemMedDB's PREDICATION table."""
    from graphdb.sources import SemMed

    source = SemMed(file, _listed(predicates), min_evidence, generic, _listed(semtypes), citations, until, sentences)
    load_source(context.obj, source, name, as_json)


@app.command()
def triples(
    context: typer.Context,
    file: File,
    name: SourceName = None,
    predicates: Predicates = None,
    min_evidence: MinEvidence = 1,
    generic: Generic = None,
    as_json: AsJson = False,
) -> None:
    """Knowledge, from the columns subject, predicate, object and optionally subject_name, object_name, evidence."""
    from graphdb.sources import Triples

    load_source(context.obj, Triples(file, _listed(predicates), min_evidence, generic), name, as_json)


def _listed(options: list[str] | None) -> list[str]:
    return [value.strip() for option in options or [] for value in option.split(",")]

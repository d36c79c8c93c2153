"""The options that set a study's cohort and labels, written once for every command that takes them."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from ml.design import Design


def design_of(
    drug_level: Annotated[
        Literal["given", "atc4", "atc3"], typer.Option(help="Drugs as given, or their ATC classes.")
    ] = "given",
    diagnosis_level: Annotated[
        Literal["given", "category", "ccs"], typer.Option(help="Diagnoses as given, by three characters, or by CCS.")
    ] = "given",
    split: Annotated[
        str, typer.Option(metavar="random|time|FILE", help="A file has the columns patient and fold.")
    ] = "random",
    horizon: Annotated[
        float | None, typer.Option(metavar="DAYS", help="Predict all diagnoses within so long, not the next visit's.")
    ] = None,
    demographics: Annotated[bool, typer.Option("--demographics", help="Let models read age and sex.")] = False,
    rules: Annotated[Literal["safedrug"] | None, typer.Option(help="Narrow the cohort by published rules.")] = None,
    items: Annotated[Literal["all", "drugs"], typer.Option(help="What the topn task hides and ranks.")] = "all",
    severity: Annotated[
        Literal["unknown", "minor", "moderate", "major"], typer.Option(help="The least that counts as an interaction.")
    ] = "moderate",
    training_patients: Annotated[int | None, typer.Option(min=1, help="Train on only so many patients.")] = None,
) -> Design:
    given = dict(locals())
    from ml.design import Design

    if split not in ("random", "time"):
        from graphdb.sources.patient_lists import read_split

        given["split"] = read_split(Path(split))
    return Design(**given)


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters  # Design is not imported yet


OPTIONS = _parameters(design_of)


def with_design(command: Callable[..., None]) -> Callable[..., None]:
    """Put those options in the place of the command's parameter `design`."""

    @wraps(command)
    def expanded(**given: Any) -> None:
        design = design_of(**{name: given.pop(name) for name in OPTIONS})
        command(design=design, **given)

    own = _parameters(command).values()
    parameters = [*(one for one in own if one.name != "design"), *OPTIONS.values()]
    expanded.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in parameters])  # type: ignore[attr-defined]
    expanded.__annotations__ = {one.name: one.annotation for one in parameters}
    return expanded

"""Print results, or save them. Users' text is never read as markup, terminal codes or a formula."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ml.files import draft_of

if TYPE_CHECKING:
    from pandas import DataFrame

_UNWRAPPED = 10_000
_SHOWN_OF_EDGES = ("status", "predicate", "severity", "score", "weight")
_FORMULA = r"^(\s*[=+@]|[\t\r]|\s*-[\s\S]*[^\d.])"


def print_json(result: Any) -> None:
    print(json.dumps(result, default=lambda value: vars(value) if is_dataclass(value) else str(value)))


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda control: ascii(control[0])[1:-1], text)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def aside(text: str) -> None:
    """For remarks that are not part of the result."""
    print(printable(text), file=sys.stderr)


def print_table(rows: Sequence[Mapping[str, Any]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for key in rows[0]:
        is_numeric = any(type(row[key]) in (int, float) for row in rows)
        table.add_column(Text(printable(key)), justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(_cell(value))) for value in row.values()))
    if title:
        say("", title)
    console = Console(width=None if sys.stdout.isatty() else _UNWRAPPED)
    with console.capture() as drawn:
        console.print(table)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()))


def print_csv(rows: Iterable[Mapping[str, Any]]) -> None:
    """Row by row, so that an answer of any size fits. A list or a map becomes JSON."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for number, row in enumerate(rows):
        if not number:
            writer.writerow(map(_csv_cell, row))
        writer.writerow(map(_csv_cell, row.values()))


def write_csv(table: DataFrame, file: Path) -> None:
    """No cell is left for a spreadsheet to run."""
    texts = table.select_dtypes(["object", "string"])
    safe = {name: texts[name].str.replace(_FORMULA, r"'\1", regex=True) for name in texts}
    with draft_of(file) as draft:
        table.assign(**safe).to_csv(draft, index=False, float_format="%.6g")


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.4f}" if value == 0 or abs(value) >= 0.001 else f"{value:.2e}"
        case list():
            return "\n".join(map(_cell, value))
        case {"nodes": [{"properties": dict()}, *_] as nodes, "relationships": [*edges]}:
            return _path([node["properties"].get("name") for node in nodes], edges)
        case dict():
            return json.dumps(value, ensure_ascii=False)
    return str(value)


def _path(names: list[Any], edges: list[dict[str, Any]]) -> str:
    text = f"({names[0]})"
    for (start, end), edge in zip(pairwise(names), edges, strict=True):
        shown = [edge["properties"][key] for key in _SHOWN_OF_EDGES if key in edge["properties"]]
        arrow = f"-[{' '.join([edge['type'], *map(_cell, shown)])}]-"
        text += f"{arrow}>({end})" if edge["start"] == start else f"<{arrow}({end})"
    return text


def _csv_cell(value: Any) -> Any:
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, bool | list | dict) else value
    return re.sub(_FORMULA, r"'\1", printable(text)) if isinstance(text, str) else text

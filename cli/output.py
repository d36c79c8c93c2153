"""Print results to stdout. Users' text is never read as markup or as terminal codes."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

_UNWRAPPED = 10_000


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
        case dict():
            return json.dumps(value, ensure_ascii=False)
    return str(value)

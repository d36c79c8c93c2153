"""Print a study's tables and sentences as plain text, Markdown or LaTeX. In each, users' text stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from cli.output import print_table, printable, say

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    LATEX = "latex"


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[dict[str, str]]

    @property
    def lines(self) -> list[list[str]]:
        """The header, then the rows."""
        return [list(self.rows[0]), *(list(row.values()) for row in self.rows)]


Block = Table | str


def print_document(blocks: Sequence[Block], form: Format) -> None:
    for block in blocks:
        if block is not blocks[0]:
            say("")
        if form != Format.TEXT:
            say(_markdown(block) if form == Format.MARKDOWN else _latex(block))
        elif isinstance(block, Table):
            say(block.title)
            print_table(block.rows)
        else:
            say(block)


def _markdown(block: Block) -> str:
    if isinstance(block, str):
        return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", _one_line(block))
    header, *rows = (f"| {' | '.join(map(_markdown, line))} |" for line in block.lines)
    return "\n".join([f"**{_markdown(block.title)}**", "", header, "|---" * len(block.rows[0]) + "|", *rows])


def _latex(block: Block) -> str:
    """Tables need the booktabs package."""
    if isinstance(block, str):
        return re.sub("-(?=-)", "-{}", _one_line(block).translate(_LATEX))
    header, *rows = (" & ".join(map(_latex, line)) + r" \\" for line in block.lines)
    return "\n".join([
        r"\begin{table}",
        rf"\caption{{{_latex(block.title)}}}",
        rf"\begin{{tabular}}{{{'l' * len(block.rows[0])}}}",
        r"\toprule", header, r"\midrule", *rows, r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ])  # fmt: skip


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))

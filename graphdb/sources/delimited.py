"""Parse delimited text a block of lines at a time, knowing the line that each row starts on."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphdb.errors import GraphError

PIECE_BYTES = 2**17
"""Text is inflated and decoded in pieces that fit the processor's cache, and parsed in blocks of many pieces."""
PIECES_A_BLOCK = 128
_LONGEST_ROW = 2**22
_TOO_MANY, _TOO_FEW = "more cells than the header", "fewer cells than the header"


class BrokenRow(NamedTuple):
    line: int
    reason: str
    text: str


class Batch(NamedTuple):
    rows: pa.Table
    """`line` and each wanted column that the file has"""
    broken: list[BrokenRow]


@dataclass(frozen=True)
class DelimitedText:
    path: Path
    separator: str
    escape: str | None
    width: int
    positions: Mapping[str, int]
    """Where each wanted column is."""
    lines_above: int
    """Text without a header is a database dump. It is Latin-1, and has one row a line whatever its quotes say."""
    multiline: bool

    def batches(self, stream: BufferedIOBase) -> Iterator[Batch]:
        """Inflating, parsing and the caller's own work overlap."""
        pieces = self._pieces(stream)
        blocks = iter(lambda: list(islice(pieces, PIECES_A_BLOCK)), [])
        return _ahead(self._parsed(_ahead(blocks)))

    def _pieces(self, stream: BufferedIOBase) -> Iterator[bytes]:
        """Whole lines in UTF-8, ended by line feeds."""
        while piece := stream.read(PIECE_BYTES) + stream.readline():
            if not self.lines_above:
                piece = piece.decode("latin-1").encode()
            yield piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in piece else piece

    def _parsed(self, blocks: Iterator[list[bytes]]) -> Iterator[Batch]:
        line, to_skip, unfinished = 1 + self.lines_above, self.lines_above, b""
        for block in blocks:
            tail = block[-1].rpartition(b"\n")[2]
            # The empty line at the end is swallowed if a quote is open there, which the count of rows then shows.
            text = b"".join([unfinished, *block, b"\n\n" if tail else b"\n"])
            while to_skip and text != b"\n":
                text, to_skip = text.partition(b"\n")[2], to_skip - 1
            lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            last_line = line + lines - 2
            batch, unfinished = self._parse(text, np.arange(line, line + lines)), b""
            if len(batch.rows) + len(batch.broken) < lines:
                batch, unfinished = self._parse_with_open_quotes(text, line)
            line = last_line + 1 - unfinished.count(b"\n")
            stumps = [row.line for row in batch.broken if row.reason != _TOO_MANY]
            if tail.strip() and last_line in (line, *stumps):
                raise GraphError(
                    f"{self.path} is cut short: it ends in the middle of line {last_line}. Nothing was loaded. "
                    "Fetch or export it again; or, if the file is whole, delete that line."
                )
            if len(unfinished) > _LONGEST_ROW:
                break
            yield batch
        if unfinished:
            raise runaway_quote(self.path, line)

    def _parse(self, text: bytes, starts: np.ndarray) -> Batch:
        """`starts` has the line number of each row."""
        ragged: dict[int, tuple[str, str]] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged[row.number - 1] = _TOO_MANY if row.actual_columns > self.width else _TOO_FEW, row.text
            return "skip"

        kept = [str(at) for at in self.positions.values()]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=[str(at) for at in range(self.width)],
                block_size=len(text) + 1,
                use_threads=False,  # with threads, rows have no numbers
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                escape_char=self.escape or False,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(include_columns=kept, column_types=dict.fromkeys(kept, pa.string())),
        )
        return Batch(
            pa.table([np.delete(starts, list(ragged))[: len(table)], *table.columns], ["line", *self.positions]),
            [BrokenRow(int(starts[place]), *fault) for place, fault in ragged.items()],
        )

    def _parse_with_open_quotes(self, text: bytes, first_line: int) -> tuple[Batch, bytes]:
        """Also returns the lines of a last row that goes on in the next block."""
        lines = np.array(text.split(b"\n")[:-2], object)
        opening = np.flatnonzero(~self._are_closed(lines)).tolist()
        starts_a_row = np.ones(len(lines), bool)
        if not self.lines_above:
            starts_a_row[opening] = False
            batch = self._parse(b"\n".join([*lines[starts_a_row], b"", b""]), _numbers(starts_a_row, first_line))
            batch.broken.extend(BrokenRow(first_line + at, "unclosed quote", lines[at].decode()) for at in opening)
            return batch, b""
        closing = np.flatnonzero(self._are_closed(lines, already_open=True))
        whole = len(lines)
        for at in opening:
            if not starts_a_row[at]:
                continue
            if (place := np.searchsorted(closing, at, "right")) == len(closing):
                whole = at
                break
            starts_a_row[at + 1 : closing[place] + 1] = False
        batch = self._parse(b"\n".join([*lines[:whole], b"", b""]), _numbers(starts_a_row[:whole], first_line))
        # A stray quote swallows the rows below it, which must not pass for a single bad row.
        if swallowing := [row.line for row in batch.broken if "\n" in row.text]:
            raise runaway_quote(self.path, swallowing[0])
        if not self.multiline:
            refuse_line_breaks(self.path, batch.rows)
        return batch, b"".join(line + b"\n" for line in lines[whole:])

    def _are_closed(self, lines: np.ndarray, *, already_open: bool = False) -> np.ndarray:
        """Whether each line ends outside quotes."""
        separator = rf"\x{ord(self.separator):02x}"
        escape = rf"\x{ord(self.escape):02x}" if self.escape else ""
        escaped = f"|{escape}." if escape else ""
        bare = f'(?:(?:[^"{separator}{escape}]{escaped})(?:[^{separator}{escape}]{escaped})*)?'
        rest_of_quoted = f'(?:[^"{escape}]|""{escaped})*"{bare}'
        cell = f'(?:"{rest_of_quoted}|{bare})'
        pattern = f"^{rest_of_quoted if already_open else cell}(?:{separator}{cell})*$"
        return np.asarray(pc.match_substring_regex(pa.array(lines, pa.binary()), pattern), bool)


def refuse_line_breaks(path: Path, rows: pa.Table) -> None:
    texts = [column for column in rows.columns if pa.types.is_string(column.type)]
    places = [pc.index(pc.match_substring_regex(column, r"[\r\n]"), True).as_py() for column in texts]
    if found := [place for place in places if place >= 0]:
        raise runaway_quote(path, rows["line"][min(found)].as_py())


def runaway_quote(path: Path, line: int) -> GraphError:
    return GraphError(f"{path}, line {line}: a quoted cell runs past the line's end. Mend its quotes.")


def _numbers(starts_a_row: np.ndarray, first_line: int) -> np.ndarray:
    """The rows' line numbers, and one for the empty line that follows them."""
    return np.flatnonzero(np.append(starts_a_row, True)) + first_line


def _ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Make the next item on another thread while the caller works on this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item

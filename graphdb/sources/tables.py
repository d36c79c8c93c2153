"""Read the wanted columns of a CSV, TSV or Parquet file as text, so that no code is ever taken for a number."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from graphdb.errors import GraphError

_SEPARATORS = ",\t;|"
_HEADER_WITHIN_LINES = 50


@dataclass(frozen=True)
class Layout:
    """The columns that a reader wants, in lower case."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    without_header: tuple[str, ...] = ()
    """The leading columns of a database dump, where the format has one: no header, Latin-1."""
    escape: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional


@dataclass
class TableFile:
    """Yields batches with a `line` number and each wanted column that the file has."""

    path: Path
    layout: Layout
    ragged: list[tuple[int, str]] = field(default_factory=list)
    """The line number and text of each row with the wrong number of cells."""

    def batches(self) -> Iterator[pa.Table]:
        is_parquet = ".parquet" in [suffix.lower() for suffix in self.path.suffixes[-2:]]
        try:
            yield from self._parquet() if is_parquet else self._delimited()
        except (OSError, pa.ArrowInvalid, csv.Error) as error:
            if "UTF8" in str(error):
                raise GraphError(f"{self.path} is not UTF-8 text. Save it as UTF-8 and load it again.") from error
            raise GraphError(f"Cannot read {self.path}: {error}. Is it a whole CSV, TSV or Parquet file?") from error

    def _open(self) -> pa.NativeFile:
        return pa.input_stream(self.path, compression="gzip" if self.path.suffix.lower() == ".gz" else None)

    def _parquet(self) -> Iterator[pa.Table]:
        with self._open() as stream:
            file = pyarrow.parquet.ParquetFile(stream if stream.seekable() else pa.BufferReader(stream.read_buffer()))
            header = file.schema_arrow.names
            wanted = {name: header[at] for name, at in self._positions(header).items()}
            for name, given in wanted.items():
                stored = file.schema_arrow.field(given).type
                if name.endswith("code") and (pa.types.is_integer(stored) or pa.types.is_floating(stored)):
                    raise GraphError(f"{self.path} stores {given} as numbers, which loses zeros. Export it as text.")
            done = 0
            for batch in file.iter_batches(columns=list(wanted.values())):
                lines = np.arange(done, done := done + len(batch)) + 1
                yield pa.table({"line": lines} | {name: batch[given] for name, given in wanted.items()})

    def _delimited(self) -> Iterator[pa.Table]:
        skipped, separator, header = self._find_header()
        positions = self._positions(header)
        kept = [str(at) for at in positions.values()]

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            self.ragged.append((row.number, row.text))
            return "skip"

        with self._open() as stream:
            reader = pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=[str(at) for at in range(len(header))],
                    skip_rows=skipped,
                    encoding="utf8" if skipped else "latin-1",
                    block_size=2**24,
                    use_threads=False,  # with threads, rows have no numbers
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator,
                    escape_char=self.layout.escape or False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(include_columns=kept, column_types=dict.fromkeys(kept, pa.string())),
            )
            done = skipped
            for batch in reader:
                # Number the good rows, then push each down by the ragged rows above it.
                lines = np.arange(done, done := done + len(batch)) + 1
                gaps = np.array([line - before for before, (line, _) in enumerate(self.ragged)], dtype=np.int64)
                yield pa.table([lines + np.searchsorted(gaps, lines, "right"), *batch.columns], ["line", *positions])

    def _find_header(self) -> tuple[int, str, list[str]]:
        """How many lines precede the data, the separator, and the header's cells."""
        with self._open() as stream:
            head = io.StringIO(stream.read(2**18).decode("utf-8-sig", errors="replace"), newline=None)
        readings = [
            (number, separator, next(csv.reader([line], delimiter=separator, escapechar=self.layout.escape)))
            for number, line in enumerate(islice(head, _HEADER_WITHIN_LINES), start=1)
            for separator in _SEPARATORS
            if line.strip()
        ]
        if not readings:
            raise GraphError(f"{self.path} is empty.")
        if "\0" in head.getvalue():
            raise GraphError(f"{self.path} is not UTF-8 text. Save it as UTF-8 CSV or TSV, or as .parquet.")

        def likeness(cells: list[str]) -> int:
            return len(set(self.layout.required) & set(map(_column_name, cells)))

        best = max(readings, key=lambda reading: (likeness(reading[2]), -reading[0], len(reading[2])))
        _, separator, cells = best
        if not likeness(cells) and 0 < len(leading := self.layout.without_header) <= len(cells):
            return 0, separator, [*leading, *[""] * (len(cells) - len(leading))]
        return best

    def _positions(self, header: list[str]) -> dict[str, int]:
        names = [_column_name(cell) for cell in header]
        if missing := [name for name in self.layout.required if name not in names]:
            raise GraphError(
                f"{self.path} has no column {', '.join(missing)}. "
                f"It needs a header with: {', '.join(self.layout.required)}."
            )
        if twice := [name for name in self.layout.columns if names.count(name) > 1]:
            raise GraphError(f"{self.path} has more than one column {twice[0]}. Rename all but the right one.")
        return {name: names.index(name) for name in self.layout.columns if name in names}


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())

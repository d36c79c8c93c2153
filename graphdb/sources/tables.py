"""Read the wanted columns of a CSV, TSV or Parquet file as text, so that no code is ever taken for a number."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from isal import igzip, isal_zlib

from graphdb.errors import GraphError
from graphdb.sources.delimited import Batch, DelimitedText, refuse_line_breaks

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
    multiline: bool = False
    """Whether a wanted cell may hold line breaks. Otherwise one is taken for a stray quote."""
    own_names: Mapping[str, str] = field(default_factory=dict)
    """What the file calls a column, where that is not our name."""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional

    def heading(self, column: str) -> str:
        return _column_name(self.own_names.get(column, column))


@dataclass(frozen=True)
class TableFile:
    path: Path
    layout: Layout

    def batches(self) -> Iterator[Batch]:
        with self._explaining_errors():
            yield from self._parquet() if self._is_parquet else self._delimited()

    def missing_columns(self) -> list[str]:
        with self._explaining_errors():
            return self._missing(
                self._open_parquet().schema_arrow.names if self._is_parquet else self._find_header()[2]
            )

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except EOFError as error:
            raise GraphError(f"Cannot read {self.path}: it is cut short. Fetch or export it again.") from error
        except (OSError, isal_zlib.error, pa.ArrowInvalid, csv.Error) as error:  # type: ignore[misc]
            if "UTF8" in str(error):
                raise GraphError(f"{self.path} is not UTF-8 text. Save it as UTF-8 and load it again.") from error
            raise GraphError(f"Cannot read {self.path}: {error}. Is it a whole CSV, TSV or Parquet file?") from error

    @property
    def _is_parquet(self) -> bool:
        return ".parquet" in [suffix.lower() for suffix in self.path.suffixes[-2:]]

    @property
    def _is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    def _open(self) -> io.BufferedIOBase:
        return igzip.IGzipFile(self.path) if self._is_gzipped else self.path.open("rb")

    def _open_parquet(self) -> pyarrow.parquet.ParquetFile:
        with self._open() as stream:
            return pyarrow.parquet.ParquetFile(pa.BufferReader(stream.read()) if self._is_gzipped else self.path)

    def _parquet(self) -> Iterator[Batch]:
        with self._open_parquet() as file:
            header = file.schema_arrow.names
            wanted = {name: header[at] for name, at in self._positions(header).items()}
            for name, given in wanted.items():
                stored = file.schema_arrow.field(given).type
                if name.endswith("code") and (pa.types.is_integer(stored) or pa.types.is_floating(stored)):
                    raise GraphError(f"{self.path} stores {given} as numbers, which loses zeros. Export it as text.")
            done = 0
            for batch in file.iter_batches(2**17, columns=list(set(wanted.values()))):
                lines = np.arange(done, done := done + len(batch)) + 1
                rows = pa.table({"line": lines} | {name: _plain(batch[given]) for name, given in wanted.items()})
                if not self.layout.multiline:
                    refuse_line_breaks(self.path, rows)
                yield Batch(rows, [])

    def _delimited(self) -> Iterator[Batch]:
        layout = self.layout
        lines_above, separator, header = self._find_header()
        positions = self._positions(header)
        text = DelimitedText(self.path, separator, layout.escape, len(header), positions, lines_above, layout.multiline)
        with self._open() as stream:
            yield from text.batches(stream)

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
            return len(set(map(self.layout.heading, self.layout.required)) & set(map(_column_name, cells)))

        best = max(readings, key=lambda reading: (likeness(reading[2]), -reading[0], len(reading[2])))
        leading = self.layout.without_header
        # A dump's first row may be one of its corrupt ones, so the rows vote on its shape.
        shapes = Counter((separator, len(cells)) for _, separator, cells in readings if 0 < len(leading) <= len(cells))
        if shapes and not likeness(best[2]):
            [((separator, width), _)] = shapes.most_common(1)
            return 0, separator, [*leading, *[""] * (width - len(leading))]
        return best

    def _missing(self, header: list[str]) -> list[str]:
        return [
            name for name in map(self.layout.heading, self.layout.required) if name not in map(_column_name, header)
        ]

    def _positions(self, header: list[str]) -> dict[str, int]:
        names = [_column_name(cell) for cell in header]
        if missing := self._missing(header):
            raise GraphError(
                f"{self.path} has no column {', '.join(missing)}. "
                f"It needs a header with: {', '.join(map(self.layout.heading, self.layout.required))}."
            )
        headings = {name: self.layout.heading(name) for name in self.layout.columns}
        if twice := [heading for heading in headings.values() if names.count(heading) > 1]:
            raise GraphError(f"{self.path} has more than one column {twice[0]}. Rename all but the right one.")
        return {name: names.index(heading) for name, heading in headings.items() if heading in names}


def fitting_layout(path: Path, layouts: Sequence[Layout]) -> Layout:
    """The first layout whose columns the file has, or else the one that it comes closest to."""
    return min(layouts, key=lambda layout: len(TableFile(path, layout).missing_columns()) / len(layout.required))


def _plain(column: pa.Array) -> pa.Array:
    """Parquet has several types for text."""
    is_text = pa.types.is_large_string(column.type) or pa.types.is_string_view(column.type)
    return column.cast(pa.string()) if is_text or pa.types.is_dictionary(column.type) else column


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())

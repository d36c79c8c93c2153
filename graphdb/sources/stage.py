"""A scratch database where files are cleaned and every row is accounted for."""

import errno
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import duckdb
import pyarrow as pa
from filelock import FileLock

from graphdb.errors import GraphError
from graphdb.progress import Progress, silent
from graphdb.sources.delimited import BrokenRow
from graphdb.sources.tables import Layout, TableFile

_FOLDER_PREFIX = "medkg-stage-"
_HOPELESS_ROWS = 200_000
"""So many broken rows, where they are the majority, end the reading at once."""
_SETUP = r"""
SET TimeZone = 'UTC';
SET enable_progress_bar = false;
CREATE TABLE rejected (tbl VARCHAR, line BIGINT, reason VARCHAR, value VARCHAR);
CREATE MACRO unless_missing(text) AS CASE
    WHEN strlen(text) > 4 OR text NOT IN ('', '\N', 'NULL', 'null', 'NA', 'N/A', 'n/a', '#N/A', 'NaN', 'nan') THEN text
END;
-- Trimming costs many times as much as seeing that there is nothing to trim.
CREATE MACRO clean(text) AS CASE
    WHEN text >= '!' AND text < chr(128) AND NOT (suffix(text, ' ') OR suffix(text, chr(9)) OR suffix(text, chr(160)))
        THEN unless_missing(text)
    ELSE unless_missing(trim(text, ' ' || chr(9) || chr(160)))
END;
CREATE MACRO cell(value) AS clean(value::VARCHAR);
-- 1200.0, 1,200 and 1.200.000 are whole numbers. 1.200 is not taken, since it may be a fraction.
CREATE MACRO whole_number(text) AS CASE
    WHEN regexp_full_match(text, '\d{1,15}([.,]00?)?') THEN regexp_extract(text, '^\d+')::BIGINT
    WHEN regexp_full_match(text, '\d{1,3}(([,\pZ]\d{3}){1,4}|(\.\d{3}){2,4})')
        THEN regexp_replace(text, '\D', '', 'g')::BIGINT
END;
CREATE MACRO concept_id(text) AS
    CASE WHEN prefix(text, 'c') AND regexp_full_match(text, 'c\d{7}') THEN upper(text) ELSE text END;
"""


@dataclass(frozen=True)
class FileSummary:
    file: str
    read: int
    kept: int
    rejected: int
    reasons: dict[str, int]


class Stage:
    def __init__(self, db: duckdb.DuckDBPyConnection, folder: Path, progress: Progress) -> None:
        self.db = db.execute(_SETUP)
        self.folder = folder
        """For scratch files."""
        self.notes: list[str] = []
        self.progress = progress
        self._files: dict[str, tuple[Path, int]] = {}

    def value(self, sql: str) -> Any:
        """The first cell of a query's answer, or None."""
        rows = self.db.execute(sql).fetchall()
        return rows[0][0] if rows else None

    def table(self, sql: str, *parameters: Any) -> pa.Table:
        return self.db.sql(sql, params=list(parameters) or None).to_arrow_table()

    def path(self, table: str) -> Path:
        return self._files[table][0]

    def create(self, table: str, layout: Layout) -> None:
        self.db.execute(f"CREATE TABLE {table} (line BIGINT, {', '.join(f'{c} VARCHAR' for c in layout.columns)})")

    def read(self, table: str, path: Path, layout: Layout) -> None:
        """Fill a new table with `line` and the layout's columns as trimmed text. Blank rows are passed over."""
        self.create(table, layout)
        for batch in self.batches(table, path, layout):
            cells = [f"{f'cell({c})' if c in batch.column_names else 'NULL'} AS {c}" for c in layout.columns]
            self.db.register("batch", batch)
            # OFFSET keeps the filter above the cleaning, which would otherwise be done twice.
            cleaned = f"SELECT line, {', '.join(cells)} FROM batch OFFSET 0"
            rows = self.value(f"INSERT INTO {table} FROM ({cleaned}) WHERE NOT ({no_data(layout)})")
            self.account(table, path, rows)

    def batches(self, table: str, path: Path, layout: Layout) -> Iterator[pa.Table]:
        """A file's rows as they are, for a reader that keeps them its own way. It reports them to `account`."""
        self._files[table] = path, 0
        whole = broken = 0
        self.progress(f"Reading {path.name}", 0, None)
        for batch in TableFile(path, layout).batches():
            if rows := [row for row in batch.broken if re.search(r"\w", row.text)]:
                self.db.register("broken", pa.table(list(zip(*rows, strict=True)), BrokenRow._fields))
                self.db.execute("INSERT INTO rejected SELECT ?, line, reason, text[:200] FROM broken", [table])
                self.account(table, path, len(rows))
            whole, broken = whole + len(batch.rows), broken + len(rows)
            if broken > max(whole, _HOPELESS_ROWS):
                self.account(table, path, whole + broken - self._files[table][1])
                self.refuse_if_mostly_wrong(table)
            yield batch.rows
            self.progress(f"Reading {path.name}", whole + broken, None)

    def account(self, table: str, path: Path, rows: int) -> None:
        """Count so many more rows of a file as read, whether they are kept or rejected."""
        self._files[table] = path, self._files.get(table, (path, 0))[1] + rows

    def reject(self, table: str, where: str, reason: str, value: str = "NULL") -> None:
        """Move the rows that meet a SQL condition to the rejected ones. `value` is SQL for what to show of each."""
        listing = f"INSERT INTO rejected SELECT ?, line, ?, {value} FROM {table} WHERE {where}"
        if self.db.execute(listing, [table, reason]).fetchall() != [(0,)]:
            self.db.execute(f"DELETE FROM {table} WHERE {where}")

    def reject_empty(self, table: str, *columns: str) -> None:
        for column in columns:
            self.reject(table, f"{column} IS NULL", f"no {column}")

    def refuse_if_mostly_wrong(self, table: str) -> None:
        path, read = self._files[table]
        summary = self._summary(table)
        if summary.rejected > summary.kept:
            reason = next(iter(summary.reasons))
            [example] = self.table(
                "FROM rejected WHERE tbl = ? AND reason = ? ORDER BY line LIMIT 1", table, reason
            ).to_pylist()
            shown = f": {example['value']!r}" if example["value"] else ""
            raise GraphError(
                f"{path}: {summary.rejected:,} of {read:,} rows are unusable, so nothing was loaded. "
                f"Line {example['line']}: {reason}{shown}."
            )

    def summaries(self) -> list[FileSummary]:
        """One a file. Raises if any file is mostly wrong."""
        for table in self._files:
            self.refuse_if_mostly_wrong(table)
        return [self._summary(table) for table in self._files]

    def save_rejected(self, destination: Path) -> None:
        # No cell starts with the user's text, so a spreadsheet takes none for a formula.
        self.db.register("files", pa.table({
            "tbl": list(self._files), "file": [str(path.resolve()) for path, _ in self._files.values()]
        }))  # fmt: skip
        self.db.sql(
            "SELECT file, line, concat_ws(': ', reason, value) AS reason FROM rejected JOIN files USING (tbl) "
            "ORDER BY ALL"
        ).write_csv(str(destination))

    def _summary(self, table: str) -> FileSummary:
        path, read = self._files[table]
        reasons = dict(
            self.db.execute(
                "SELECT reason, count(*) FROM rejected WHERE tbl = ? GROUP BY 1 ORDER BY 2 DESC, 1", [table]
            ).fetchall()
        )
        rejected = sum(reasons.values())
        return FileSummary(path.name, read, read - rejected, rejected, reasons)


def no_data(layout: Layout) -> str:
    """SQL for whether a row of cleaned cells is blank, or the header again."""
    repeats_header = " AND ".join(f"lower({column}) IS NOT DISTINCT FROM '{column}'" for column in layout.required)
    return f"coalesce({', '.join(layout.columns)}) IS NULL OR {repeats_header}"


@contextmanager
def open_stage(progress: Progress = silent) -> Iterator[Stage]:
    """What outgrows memory spills to a private folder that goes with the stage."""
    with _scratch_folder() as folder, duckdb.connect(config={"temp_directory": str(folder / "spill")}) as db:
        try:
            yield Stage(db, folder, progress)
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # how DuckDB reports Ctrl-C
                raise KeyboardInterrupt from error
            raise
        except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
            if isinstance(error, OSError) and error.errno != errno.ENOSPC:
                raise
            raise GraphError(
                f"The load ran out of room: {str(error).splitlines()[0]}\nIt keeps scratch files in {folder.parent}. "
                "Free some disk and memory, or set TMPDIR to a larger disk, and load again."
            ) from error


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Also clears away the folders of killed loads, which may hold gigabytes, or patient data."""
    for mark in Path(gettempdir()).glob(f"{_FOLDER_PREFIX}*/in-use"):
        with suppress(OSError), FileLock(mark.with_name("lock"), timeout=0):
            shutil.rmtree(mark.parent)
    with TemporaryDirectory(prefix=_FOLDER_PREFIX) as name, FileLock(Path(name, "lock")):
        Path(name, "in-use").touch()
        yield Path(name)

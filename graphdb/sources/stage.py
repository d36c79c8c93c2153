"""A scratch database where files are cleaned and every row is accounted for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa

from graphdb.errors import GraphError
from graphdb.progress import Progress, silent
from graphdb.sources.tables import Layout, TableFile

_SETUP = r"""
SET TimeZone = 'UTC';
SET enable_progress_bar = false;
CREATE TABLE rejected (tbl VARCHAR, line BIGINT, reason VARCHAR, value VARCHAR);
CREATE MACRO unless_missing(text) AS
    CASE WHEN text NOT IN ('', '\N', 'NULL', 'null', 'NA', 'N/A', 'n/a', '#N/A', 'NaN', 'nan') THEN text END;
CREATE MACRO cell(text) AS unless_missing(trim(text::VARCHAR, ' ' || chr(9) || chr(160)));
-- 1200.0, 1,200 and 1.200.000 are whole numbers. 1.200 is not taken, since it may be a fraction.
CREATE MACRO whole_number(text) AS CASE
    WHEN regexp_full_match(text, '\d{1,15}([.,]00?)?') THEN regexp_extract(text, '^\d+')::BIGINT
    WHEN regexp_full_match(text, '\d{1,3}(([,\pZ]\d{3}){1,4}|(\.\d{3}){2,4})')
        THEN regexp_replace(text, '\D', '', 'g')::BIGINT
END;
CREATE MACRO concept_id(text) AS CASE WHEN regexp_full_match(text, 'c\d{7}') THEN upper(text) ELSE text END;
"""


@dataclass(frozen=True)
class FileSummary:
    file: str
    read: int
    kept: int
    rejected: int
    reasons: dict[str, int]


class Stage:
    def __init__(self, db: duckdb.DuckDBPyConnection, progress: Progress) -> None:
        self.db = db.execute(_SETUP)
        self.notes: list[str] = []
        self._progress = progress
        self._files: dict[str, tuple[Path, int]] = {}

    def value(self, sql: str) -> Any:
        """The first cell of a query's answer, or None."""
        rows = self.db.execute(sql).fetchall()
        return rows[0][0] if rows else None

    def table(self, sql: str, *parameters: Any) -> pa.Table:
        return self.db.sql(sql, params=list(parameters) or None).to_arrow_table()

    def path(self, table: str) -> Path:
        return self._files[table][0]

    def read(self, table: str, path: Path, layout: Layout) -> None:
        """Fill a new table with `line` and the layout's columns as trimmed text. Blank rows are passed over."""
        self.db.execute(f"CREATE TABLE {table} (line BIGINT, {', '.join(f'{c} VARCHAR' for c in layout.columns)})")
        file = TableFile(path, layout)
        is_blank = f"coalesce({', '.join(layout.columns)}) IS NULL"
        repeats_header = " AND ".join(f"lower({column}) IS NOT DISTINCT FROM '{column}'" for column in layout.required)
        rows = 0
        self._progress(f"Reading {path.name}", rows, None)
        for batch in file.batches():
            cells = [f"{f'cell({c})' if c in batch.column_names else 'NULL'} AS {c}" for c in layout.columns]
            self.db.register("batch", batch)
            rows += self.value(
                f"INSERT INTO {table} FROM (SELECT line, {', '.join(cells)} FROM batch) "
                f"WHERE NOT ({is_blank} OR {repeats_header})"
            )
            self._progress(f"Reading {path.name}", rows, None)
        ragged = [(line, text) for line, text in file.ragged if re.search(r"\w", text)]
        self._files[table] = path, rows + len(ragged)
        self._reject_ragged(table, layout, ragged)

    def reject(self, table: str, where: str, reason: str, value: str = "NULL") -> None:
        """Move the rows that meet a SQL condition to the rejected ones. `value` is SQL for what to show of each."""
        self.db.execute(f"INSERT INTO rejected SELECT ?, line, ?, {value} FROM {table} WHERE {where}", [table, reason])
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

    def _reject_ragged(self, table: str, layout: Layout, ragged: list[tuple[int, str]]) -> None:
        self.db.register("ragged", pa.table({
            "line": pa.array([line for line, _ in ragged], pa.int64()),
            "text": pa.array([text for _, text in ragged], pa.string()),
        }))  # fmt: skip
        # An unclosed quote swallows the rows below it, which would otherwise count as a single bad row.
        if line := self.value(f"""
            SELECT min(line) FROM (FROM ragged UNION ALL SELECT line, concat({", ".join(layout.columns)}) FROM {table})
            WHERE contains(text, chr(10)) OR contains(text, chr(13))
        """):
            raise GraphError(
                f"{self.path(table)}, line {line}: a quoted cell runs past the line's end. Mend its quotes."
            )
        self.db.execute(
            "INSERT INTO rejected SELECT ?, line, 'more or fewer cells than the header', text[:200] FROM ragged",
            [table],
        )

    def _summary(self, table: str) -> FileSummary:
        path, read = self._files[table]
        reasons = dict(
            self.db.execute(
                "SELECT reason, count(*) FROM rejected WHERE tbl = ? GROUP BY 1 ORDER BY 2 DESC, 1", [table]
            ).fetchall()
        )
        rejected = sum(reasons.values())
        return FileSummary(path.name, read, read - rejected, rejected, reasons)


@contextmanager
def open_stage(progress: Progress = silent) -> Iterator[Stage]:
    """What outgrows memory spills to a private folder that goes with the stage."""
    with TemporaryDirectory(prefix="medkg-") as spill, duckdb.connect(config={"temp_directory": spill}) as db:
        try:
            yield Stage(db, progress)
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # how DuckDB reports Ctrl-C
                raise KeyboardInterrupt from error
            raise

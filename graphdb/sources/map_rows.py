"""The steps that the readers of maps share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from graphdb.errors import GraphError
from graphdb.sources.code_systems import usual_form
from graphdb.sources.codes import clean_codes
from graphdb.sources.stage import Stage

ICD9_SYSTEM = r"if(regexp_matches(code, '^\d\d(\.|$)'), 'icd9proc', 'icd9cm')"
"""SQL for the system of a dotted ICD-9 `code`, where a file mixes diagnoses and procedures."""
IS_RANGE = r"regexp_full_match(code, '[A-Z\d.]+-[A-Z\d.]+')"


@contextmanager
def open_bytes(path: Path) -> Iterator[pa.NativeFile]:
    """For the files that are no tables. They too may be gzipped."""
    try:
        with pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else None) as stream:
            yield stream
    except OSError as error:
        raise GraphError(f"Cannot read {path}: {error}. Is the file whole?") from error


def opening(path: Path) -> str:
    with open_bytes(path) as stream:
        return str(stream.read(200).decode("utf-8-sig", errors="replace").lstrip())


def whole_text(path: Path) -> str:
    with open_bytes(path) as stream:
        return str(stream.read().decode("utf-8-sig", errors="replace"))


def stage_rows(stage: Stage, table: str, path: Path, columns: tuple[str, ...], rows: list[tuple[object, ...]]) -> None:
    """Like `Stage.read`, for rows that a reader has parsed itself. Each starts with its line number."""
    texts = [[str(row[at]) for row in rows] for at in range(len(columns) + 1)]
    stage.db.register("parsed", pa.table([pa.array(column, pa.string()) for column in texts], ["line", *columns]))
    cells = ", ".join(f"cell({column}) AS {column}" for column in columns)
    stage.db.execute(f"CREATE TABLE {table} AS SELECT line::BIGINT AS line, {cells} FROM parsed")
    stage.account(table, path, len(rows))


def reshape(stage: Stage, **columns: str) -> None:
    """Give `given` these columns, each from SQL, among them system and code, and clean the codes."""
    selected = ", ".join(f"{sql} AS {column}" for column, sql in columns.items())
    stage.db.execute(f"CREATE OR REPLACE TABLE given AS SELECT line, {selected} FROM given")
    clean_codes(stage, "given")


def clean_column(stage: Stage, table: str, column: str, system: str) -> None:
    """Bring a column to the usual form of a system's codes, and reject the rows where it is no such code."""
    stage.reject_empty(table, column)
    add_usual_form(stage, table, column, system)
    stage.reject(table, f"usual_{column} IS NULL", f"not a code of {system}", column)
    stage.db.execute(f"UPDATE {table} SET {column} = usual_{column}")


def add_usual_form(stage: Stage, table: str, column: str, system: str) -> None:
    """As the column usual_COLUMN, which is NULL where the text is no code of the system."""
    texts = stage.table(f"SELECT DISTINCT {column} FROM {table} WHERE {column} IS NOT NULL")
    usual = pa.array([usual_form(system, text) for text in texts[column].to_pylist()], pa.string())
    stage.db.register("forms", texts.append_column(f"usual_{column}", usual))
    stage.db.execute(f"CREATE OR REPLACE TABLE {table} AS FROM {table} LEFT JOIN forms USING ({column})")

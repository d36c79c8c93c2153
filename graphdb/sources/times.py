"""Read a staged column of dates, however they are spelled, or of numbers that order the visits."""

import duckdb

from graphdb.errors import GraphError
from graphdb.sources.stage import Stage

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_PLAIN = (
    "%d.%m.%Y", "%Y.%m.%d", "%Y-%m", "%d%b%Y",
    "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y",
    "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y",
)  # fmt: skip
_DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y")
_REMEDY = "Say how dates are written with --date-format, such as %d/%m/%Y or %m/%d/%y."


def parse_times(stage: Stage, table: str, column: str, date_format: str | None, *, numbers: bool = False) -> None:
    """Turn the column into timestamps or, where allowed and more of it reads so, numbers. Other rows are rejected."""
    stage.reject_empty(table, column)
    stage.db.execute(
        f"CREATE OR REPLACE TABLE times AS SELECT {column} AS text, count(*) AS uses, min(line) AS line "
        f"FROM {table} GROUP BY 1"
    )
    if date_format:
        try:
            stage.db.execute(
                "CREATE OR REPLACE TABLE times AS SELECT *, try_strptime(text, ?)::TIMESTAMP AS value FROM times",
                [date_format],
            )
        except duckdb.Error as error:
            raise GraphError(f"{date_format!r} is not a date format. {_REMEDY}") from error
    else:
        _read_unaided(stage, table, numbers)
    stage.reject(
        table,
        f"{column} IN (SELECT text FROM times WHERE value IS NULL)",
        f"{column} does not match --date-format" if date_format else f"unclear {column} (--date-format can settle it)",
        column,
    )
    stage.db.execute(f"""
        CREATE OR REPLACE TABLE {table} AS
        SELECT {table}.* REPLACE (times.value AS {column}) FROM {table} JOIN times ON {column} = times.text
    """)


def _read_unaided(stage: Stage, table: str, numbers: bool) -> None:
    stage.db.execute(rf"""
        CREATE OR REPLACE TABLE times AS
        WITH first_try AS (
            SELECT *,
                -- 1,234 could be a thousand or a little over one
                if(regexp_full_match(text, '-?\d{{1,18}}(\.\d+|,\d\d?)?'), replace(text, ',', '.'), NULL) AS number,
                CASE WHEN regexp_matches(text, '^\d{{4}}\D') THEN try_cast(text AS TIMESTAMPTZ)::TIMESTAMP END AS iso
            FROM times
        )
        SELECT *, coalesce(iso, {_spelled(_PLAIN)}) AS plain,
            CASE WHEN iso IS NULL THEN {_spelled(_DAY_FIRST)} END AS day_first,
            CASE WHEN iso IS NULL THEN {_spelled(_MONTH_FIRST)} END AS month_first
        FROM first_try
    """)
    if numbers and stage.value("SELECT 2 * sum(uses) FILTER (number IS NOT NULL) > sum(uses) FROM times"):
        whole = stage.value("SELECT bool_and(number::DOUBLE % 1 = 0) FROM times")
        reading = f"number::{'BIGINT' if whole else 'DOUBLE'}"
    else:
        reading = f"coalesce(plain, {_day_month_order(stage, table)})"
    stage.db.execute(f"CREATE OR REPLACE TABLE times AS SELECT text, {reading} AS value FROM times")


def _spelled(dates: tuple[str, ...]) -> str:
    """SQL that tries these formats. A two-digit year is not taken, since its century is a guess."""
    formats = [date + clock for date in dates for clock in _CLOCKS]
    return f"list_filter([try_strptime(text, {formats})], lambda moment: year(moment) >= 1000)[1]"


def _day_month_order(stage: Stage, table: str) -> str:
    """The one order that the file's own dates allow."""

    def example(where: str) -> str | None:
        found: str | None = stage.value(f"SELECT arg_min(text || ' on line ' || line, line) FROM times WHERE {where}")
        return found

    day_first = example("day_first IS NOT NULL AND month_first IS NULL")
    month_first = example("month_first IS NOT NULL AND day_first IS NULL")
    if day_first and month_first:
        raise GraphError(f"{stage.path(table)} mixes day-first ({day_first}) and month-first dates ({month_first}).")
    if not (day_first or month_first) and (either := example("day_first <> month_first")):
        raise GraphError(f"{stage.path(table)}: {either} could be day-first or month-first. {_REMEDY}")
    return "month_first" if month_first else "day_first"

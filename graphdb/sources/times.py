"""Read a staged column of dates, however they are spelled, or of numbers that order the visits."""

import re

import duckdb

from graphdb.errors import GraphError
from graphdb.sources.stage import Stage

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_PLAIN = (
    "%d.%m.%Y", "%Y.%m.%d", "%Y-%m", "%m/%Y", "%d%b%Y", "%b %Y", "%B %Y",
    "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y",
    "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y",
)  # fmt: skip
_DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y")
_ISO = r"CASE WHEN regexp_matches(text, '^\d{4}\D') THEN try_cast(text AS TIMESTAMPTZ)::TIMESTAMP END"
_REMEDY = "Say how dates are written with --date-format, such as %d/%m/%Y or %m/%d/%y."

_NUMBER = r"-?\d{1,18}([.,]\d+)?"
_AS_SERIALS = "spreadsheet"
_IS_SERIAL = r"regexp_full_match(text, '([1-9]\d|1[01]\d)\d{3}([.,]\d+)?')"
"""A spreadsheet's count of days, from 1927 to 2228."""
_YEAR, _MONTH, _DAY = r"((?:19|2[0-2])\d\d)", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
# Dates that pass for numbers, each with a spelling that cannot. As a number, 25032020 comes after 01012021.
_DISGUISES = {
    rf"{_YEAR}{_MONTH}{_DAY}(?:\.0)?": r"\1-\2-\3",
    rf"(0?[1-9]|[12]\d|3[01]){_DAY}{_YEAR}(?:\.0)?": r"\1/\2/\3",
    rf"(0?[1-9]|1[0-2])\.{_YEAR}": r"\1/\2",
}


def parse_times(stage: Stage, table: str, column: str, date_format: str | None, *, numbers: bool = False) -> None:
    """Turn the column into timestamps or, where allowed and more of it reads so, numbers. Other rows are rejected."""
    stage.reject_empty(table, column)
    fault = _read(stage, table, column, date_format, numbers)
    stage.reject(table, f"{column} IN (SELECT cell FROM times WHERE value IS NULL)", f"{column} {fault}", column)
    _replace(stage, table, column)


def parse_optional_times(
    stage: Stage, table: str, column: str, date_format: str | None, *, numbers: bool = False
) -> None:
    """As `parse_times`, but what cannot be read is left empty, with a note."""
    fault = _read(stage, table, column, date_format, numbers)
    if unread := stage.value("SELECT sum(uses) FROM times WHERE value IS NULL"):
        stage.notes.append(f"{stage.path(table).name}: in {unread:,} rows {column} {fault}, and was left empty.")
    _replace(stage, table, column)


def _read(stage: Stage, table: str, column: str, date_format: str | None, numbers: bool) -> str:
    """Stage `times(cell, uses, value)`. Returns what is wrong with those that have no value."""
    stage.db.execute(f"""
        CREATE OR REPLACE TABLE times AS
        SELECT {column} AS cell, {column} AS text, count(*) AS uses, min(line) AS line
        FROM {table} WHERE {column} NOT NULL GROUP BY {column}
    """)
    if date_format and date_format != _AS_SERIALS:
        _read_as_told(stage, date_format)
        return "does not match --date-format"
    _unmask_dates(stage)
    if date_format or not numbers or _has_serials_among_dates(stage):
        _spell_serials(stage)
    mostly_numbers = f"SELECT 2 * sum(uses) FILTER (regexp_full_match(text, '{_NUMBER}')) > sum(uses) FROM times"
    if numbers and not date_format and stage.value(mostly_numbers):
        if stage.value(f"SELECT bool_and({_IS_SERIAL}) FROM times"):
            stage.notes.append(
                f"{column} was read as numbers that order the visits. If they are a spreadsheet's dates, such as "
                f"43915 for 2020-03-25, load again with --date-format {_AS_SERIALS}."
            )
        _read_numbers(stage)
        return "is not a plain number, without thousands separators"
    _read_dates(stage, table)
    return "is unclear (--date-format can settle it)"


def _replace(stage: Stage, table: str, column: str) -> None:
    stage.db.execute(f"""
        CREATE OR REPLACE TABLE {table} AS
        SELECT {table}.* REPLACE (times.value AS {column}) FROM {table} LEFT JOIN times ON {column} = times.cell
    """)


def _set_values(stage: Stage, reading: str, *parameters: object) -> None:
    stage.db.execute(f"CREATE OR REPLACE TABLE times AS SELECT cell, uses, {reading} AS value FROM times", parameters)


def _read_as_told(stage: Stage, date_format: str) -> None:
    if re.fullmatch("(%[dmyY]){3}", date_format):  # without separators, a lost zero would shift every digit
        stage.db.execute(f"UPDATE times SET text = '0' || text WHERE length(text) = {7 if 'Y' in date_format else 5}")
    # A spreadsheet respells only the dates that it understands, and none before 1900.
    untouched = "NULL" if date_format.startswith("%Y") else _ISO
    try:
        _set_values(stage, f"coalesce({_spelled('?')}::TIMESTAMP, {untouched})", _with_clocks(date_format))
    except duckdb.Error as error:
        raise GraphError(f"{date_format!r} is not a date format. {_REMEDY}") from error


def _unmask_dates(stage: Stage) -> None:
    for pattern, spelling in _DISGUISES.items():
        fits = f"regexp_full_match(text, '{pattern}')"
        if stage.value(f"SELECT count_if({fits}) > 0.9 * count_if(regexp_full_match(text, '{_NUMBER}')) FROM times"):
            stage.db.execute(f"UPDATE times SET text = regexp_replace(text, '^{pattern}$', '{spelling}') WHERE {fits}")
            return


def _has_serials_among_dates(stage: Stage) -> bool:
    """Whether the column has dates, and no number that could not be one."""
    is_date = rf"coalesce({_ISO}, {_spelled(_with_clocks(*_DAY_FIRST, *_MONTH_FIRST, *_PLAIN))}) IS NOT NULL"
    serials = f"SELECT bool_and({_IS_SERIAL}) FROM times WHERE regexp_full_match(text, '{_NUMBER}')"
    dates = f"SELECT bool_or({is_date}) FROM times WHERE NOT {_IS_SERIAL}"
    return bool(stage.value(serials) and stage.value(dates))


def _spell_serials(stage: Stage) -> None:
    seconds = "round(replace(text, ',', '.')::DOUBLE * 86400)"
    stage.db.execute(f"UPDATE times SET text = TIMESTAMP '1899-12-30' + to_seconds({seconds}) WHERE {_IS_SERIAL}")


def _read_numbers(stage: Stage) -> None:
    # 1,234 could be a thousand or a little over one. So could 1.234, beside whole numbers and no other fraction.
    thousands = r"-?[1-9]\d{{0,2}}[{}]\d{{3}}"
    dots_unclear = stage.value(rf"""
        SELECT bool_or(regexp_full_match(text, '\d+'))
            AND NOT bool_or(contains(text, '.') AND NOT regexp_full_match(text, '{thousands.format(".")}'))
        FROM times
    """)
    unclear = thousands.format(".," if dots_unclear else ",")
    clear = f"regexp_full_match(text, '{_NUMBER}') AND NOT regexp_full_match(text, '{unclear}')"
    number = f"if({clear}, replace(text, ',', '.'), NULL)"
    whole = stage.value(f"SELECT bool_and({number}::DOUBLE % 1 = 0) FROM times")
    _set_values(stage, f"{number}::{'BIGINT' if whole else 'DOUBLE'}")


def _read_dates(stage: Stage, table: str) -> None:
    stage.db.execute(f"""
        CREATE OR REPLACE TABLE times AS
        SELECT *, coalesce(iso, {_spelled(_with_clocks(*_PLAIN))}) AS plain,
            CASE WHEN iso IS NULL THEN {_spelled(_with_clocks(*_DAY_FIRST))} END AS day_first,
            CASE WHEN iso IS NULL THEN {_spelled(_with_clocks(*_MONTH_FIRST))} END AS month_first
        FROM (SELECT *, {_ISO} AS iso FROM times)
    """)
    _set_values(stage, f"coalesce(plain, {_day_month_order(stage, table)})")


def _with_clocks(*dates: str) -> list[str]:
    return [date + clock for date in dates for clock in _CLOCKS]


def _spelled(formats: list[str] | str) -> str:
    """SQL that tries these formats. %Y does not take a two-digit year, since its century is a guess."""
    return f"list_filter([try_strptime(text, {formats})], lambda moment: year(moment) >= 1000)[1]"


def _day_month_order(stage: Stage, table: str) -> str:
    """The one order that the file's own dates allow."""

    def example(where: str) -> str | None:
        found: str | None = stage.value(f"SELECT arg_min(cell || ' on line ' || line, line) FROM times WHERE {where}")
        return found

    day_first = example("day_first IS NOT NULL AND month_first IS NULL")
    month_first = example("month_first IS NOT NULL AND day_first IS NULL")
    if day_first and month_first:
        raise GraphError(f"{stage.path(table)} mixes day-first ({day_first}) and month-first dates ({month_first}).")
    if not (day_first or month_first) and (either := example("day_first <> month_first")):
        raise GraphError(f"{stage.path(table)}: {either} could be day-first or month-first. {_REMEDY}")
    return "month_first" if month_first else "day_first"

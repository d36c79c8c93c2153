"""Bring a staged table's system and code columns to their usual form."""

import pyarrow as pa

from graphdb.sources.code_names import cms_titles
from graphdb.sources.code_systems import system_name, usual_form
from graphdb.sources.stage import Stage

_CATEGORY_DIGITS = {"icd9cm": 3, "icd9proc": 2}


def clean_codes(stage: Stage, table: str) -> None:
    """Rewrite `system` and `code` in place, and reject the rows whose code cannot belong to its system."""
    stage.reject_empty(table, "system", "code")
    given = stage.table(f"SELECT DISTINCT system AS given_system, code AS given_code FROM {table}")
    systems = [system_name(text) for text in given["given_system"].to_pylist()]
    pairs = list(zip(systems, given["given_code"].to_pylist(), strict=True))
    doubtful = {
        (system, code)
        for system in _CATEGORY_DIGITS
        for code in _may_have_lost_zeros(system, {code for other, code in pairs if other == system})
    }
    codes = [None if pair in doubtful else usual_form(*pair) for pair in pairs]
    for name, column in (("usual_system", systems), ("usual_code", codes)):
        given = given.append_column(name, pa.array(column, pa.string()))
    stage.db.register("spellings", given)
    stage.db.execute(f"""
        CREATE OR REPLACE TABLE {table} AS
        SELECT {table}.* REPLACE (usual_system AS system, usual_code AS code),
            CASE WHEN usual_code IS NULL THEN given_code END AS given_code
        FROM {table} JOIN spellings ON system = given_system AND code = given_code
    """)
    stage.reject(table, "code IS NULL", "not a code of its system, or zeros were lost", "system || ' ' || given_code")


def _may_have_lost_zeros(system: str, codes: set[str]) -> set[str]:
    """In a column that was once read as numbers, 389 may be hearing loss or, from 0389, sepsis.

    Such a column has dotless codes, none with a leading zero, and some that are complete only once they are given one.
    """
    numbers, category = set(filter(str.isdigit, codes)), _CATEGORY_DIGITS[system]
    if any(code.startswith("0") for code in codes) or all(len(code) <= category for code in numbers):
        return set()
    complete = cms_titles(system).keys()
    doubtful = {code for code in numbers if any(zeros + code in complete for zeros in ("0", "00", "000"))}
    stumps = doubtful - complete
    # A file that mixes categories with complete codes may well mean the category 389.
    meant_to_be_complete = len(numbers & complete) >= 0.9 * len(numbers)
    return doubtful if any(meant_to_be_complete or len(code) < category for code in stumps) else set()

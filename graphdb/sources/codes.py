"""Bring a staged table's system and code columns to their usual form."""

import pyarrow as pa

from graphdb.sources.code_systems import system_name, usual_form
from graphdb.sources.stage import Stage


def clean_codes(stage: Stage, table: str) -> None:
    """Rewrite `system` and `code` in place, and reject the rows whose code cannot belong to its system."""
    stage.reject_empty(table, "system", "code")
    given = stage.table(f"SELECT DISTINCT system AS given_system, code AS given_code FROM {table}")
    systems = [system_name(text) for text in given["given_system"].to_pylist()]
    codes = list(map(usual_form, systems, given["given_code"].to_pylist()))
    for name, column in (("usual_system", systems), ("usual_code", codes)):
        given = given.append_column(name, pa.array(column, pa.string()))
    stage.db.register("spellings", given)
    stage.db.execute(f"""
        CREATE OR REPLACE TABLE {table} AS
        SELECT {table}.* REPLACE (usual_system AS system, usual_code AS code), given_code
        FROM {table} JOIN spellings ON system = given_system AND code = given_code
    """)
    stage.reject(table, "code IS NULL", "not a code of its system, or zeros were lost", "system || ' ' || given_code")

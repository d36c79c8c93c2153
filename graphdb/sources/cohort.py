"""The steps that every reader of patients ends with."""

import pyarrow as pa

from graphdb.sources.code_names import official_name
from graphdb.sources.stage import Stage


def clean_ids(stage: Stage, table: str, *columns: str) -> None:
    stage.reject_empty(table, *columns)
    for column in columns:
        # 1.00E+08 stands for many ids, so taking it would merge people.
        rounded = rf"contains({column}, '+') AND regexp_full_match({column}, '(?i)\d([.,]\d+)?E\+\d+')"
        stage.reject(table, rounded, f"{column} was rounded by a spreadsheet", column)
        # pandas writes a column of numbers that has a gap as 142345.0
        if stage.value(f"SELECT bool_or(ends_with({column}, '.0')) FROM {table}") and stage.value(
            rf"SELECT NOT bool_or(regexp_matches({column}, '\.([^0]|0.)|^[^\d-].*\.0$')) FROM {table}"
        ):
            stage.db.execute(f"UPDATE {table} SET {column} = {column}[:-3] WHERE ends_with({column}, '.0')")


def finish_cohort(
    stage: Stage,
    *,
    patients: str,
    visits: str,
    records: str,
    names: str | None = None,
    deaths: str | None = None,
    titles: bool = True,
) -> None:
    """Make a cohort's tables from SQL for patients(id, sex), visits(id, patient, time, age),
    records(visit, kind, system, code) and, where the source has them, names(system, code, name) and
    deaths(patient, time).
    With `titles`, a code that has no name gets its official one."""
    names = names or "SELECT '' AS system, '' AS code, '' AS name"
    deaths = deaths or "SELECT '' AS patient, NULL::DOUBLE AS time"
    stage.db.execute(f"""
        CREATE TABLE patients AS
        WITH spelled AS (
            SELECT id, CASE lower(sex) WHEN 'female' THEN 'F' WHEN 'male' THEN 'M' ELSE upper(sex) END AS sex
            FROM ({patients})
        )
        SELECT id, CASE WHEN count(DISTINCT sex) = 1 THEN min(sex) END AS sex FROM spelled GROUP BY id;

        CREATE TABLE visits AS
        SELECT id, patient, row_number() OVER (PARTITION BY patient ORDER BY time, length(id), id) AS number, time, age
        FROM ({visits});

        CREATE TABLE records AS SELECT DISTINCT visit, kind, system, code FROM ({records});

        CREATE TABLE deaths AS SELECT patient, min(time) AS time FROM ({deaths}) WHERE time IS NOT NULL GROUP BY 1;

        CREATE TABLE IF NOT EXISTS aliases (system TEXT, code TEXT, alias_system TEXT, alias_code TEXT, rows BIGINT);
        CREATE TABLE IF NOT EXISTS interactions (drug_a TEXT, drug_b TEXT, severity TEXT);
    """)
    if tied := stage.value("SELECT count(*) - count(DISTINCT (patient, time)) FROM visits"):
        stage.notes.append(f"{tied:,} visits share their time with another of the patient's, and go in order of id.")
    codes = stage.table(f"""
        SELECT kind, system, code, min(name) AS name
        FROM (SELECT DISTINCT kind, system, code FROM records) LEFT JOIN ({names}) USING (system, code) GROUP BY ALL
    """)
    if titles:
        found = [code["name"] or official_name(code["system"], code["code"]) for code in codes.to_pylist()]
        codes = codes.drop_columns("name").append_column("name", pa.array(found, pa.string()))
    stage.db.register("codes", codes)

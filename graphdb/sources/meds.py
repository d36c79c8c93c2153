"""A data set in the Medical Event Data Standard: shards of events, each with a subject, a time and a code."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from graphdb.errors import GraphError
from graphdb.sources.code_systems import kinds_of_systems, system_name
from graphdb.sources.codes import clean_codes
from graphdb.sources.cohort import clean_ids, finish_cohort
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout
from graphdb.sources.times import parse_times

_VISIT_COLUMNS = ("hadm_id", "visit_id", "visit_occurrence_id", "encounter_id")
_LAYOUT = Layout(("subject_id", "time", "code"), _VISIT_COLUMNS)
_MIMIC_SYSTEMS = {
    "DIAGNOSIS//ICD//9//": "icd9cm",
    "DIAGNOSIS//ICD//10//": "icd10cm",
    "PROCEDURE//ICD//9//": "icd9proc",
    "PROCEDURE//ICD//10//": "icd10pcs",
    "MEDICATION//START//": "drug",
}
_KEPT = """
    CREATE TABLE events (patient TEXT, visit TEXT, time TIMESTAMP, kind TEXT, system TEXT, code TEXT);
    CREATE TABLE starts (patient TEXT, visit TEXT, time TIMESTAMP);
    CREATE TABLE personal (patient TEXT, code TEXT, time TIMESTAMP);
"""
_IS_PERSONAL = "regexp_full_match(code, '(?i)MEDS_(BIRTH|DEATH).*|(GENDER|SEX)/.*')"
_VISIT = rf"regexp_replace(coalesce({', '.join(_VISIT_COLUMNS)}), '\.0$', '')"


@dataclass(frozen=True)
class Meds(Source):
    """Events make a visit by the id of one where they have it, and otherwise by their day."""

    kind = "cohort"
    own_systems: Mapping[str, str] = field(default_factory=dict)
    """As for `Records`. A system is what a code has before its first slash."""

    def read(self, stage: Stage) -> None:
        kinds, passed_over = kinds_of_systems(self.own_systems), Counter[str]()
        stage.db.execute(_KEPT)
        for number, shard in enumerate(self._shards()):
            passed_over += _read_shard(stage, f"shard_{number}", shard, kinds)
        listed = ", ".join(f"{system} ({rows:,})" for system, rows in passed_over.most_common(8))
        remedy = "To load one, give --kind SYSTEM=diagnosis, procedure or medication."
        if passed_over and not stage.value("SELECT count(*) FROM events"):
            raise GraphError(f"No event of {self.path} is of a known system. It has: {listed}. {remedy}")
        if passed_over:
            stage.notes.append(f"{passed_over.total():,} events of other systems were passed over: {listed}. {remedy}")
        stage.db.execute("INSERT INTO starts SELECT patient, visit, time FROM events")
        if stage.value("SELECT 1 FROM events GROUP BY visit HAVING min(patient) <> max(patient) LIMIT 1"):
            stage.notes.append("Patients share ids of visits, so every visit's id is PATIENT:VISIT.")
            stage.db.execute("; ".join(f"UPDATE {t} SET visit = patient || ':' || visit" for t in ("events", "starts")))
        finish_cohort(
            stage,
            patients="""
                SELECT patient AS id, nullif(regexp_extract(code, '(?i)^(?:GENDER|SEX)/+(.+)', 1), '') AS sex
                FROM (SELECT DISTINCT patient FROM events) LEFT JOIN personal USING (patient)
            """,
            visits="""
                SELECT visit AS id, patient, min(time) AS time, date_sub('year', min(birth), min(time))::DOUBLE AS age
                FROM starts SEMI JOIN events USING (patient, visit)
                LEFT JOIN (SELECT patient, time AS birth FROM personal WHERE code ILIKE 'MEDS_BIRTH%') USING (patient)
                GROUP BY visit, patient
            """,
            records="FROM events",
            deaths="FROM personal WHERE code ILIKE 'MEDS_DEATH%'",
        )

    def _shards(self) -> list[Path]:
        folder = self.path / "data" if (self.path / "data").is_dir() else self.path
        shards = [self.path] if self.path.is_file() else sorted(folder.rglob("*.parquet"))
        if not (shards := [shard for shard in shards if shard.parent.name != "metadata"]):
            raise GraphError(f"{self.path} has no Parquet files. Give the MEDS folder that holds data and metadata.")
        return shards


def _read_shard(stage: Stage, table: str, shard: Path, kinds: Mapping[str, str]) -> Counter[str]:
    """Returns how many events of each other system it has."""
    stage.read(table, shard, _LAYOUT)
    clean_ids(stage, table, "subject_id")
    stage.reject_empty(table, "code")
    stage.db.execute(f"""
        INSERT INTO personal SELECT subject_id, code, try_cast(time AS TIMESTAMP) FROM {table} WHERE {_IS_PERSONAL};
        DELETE FROM {table} WHERE {_IS_PERSONAL};
        INSERT INTO starts SELECT subject_id, {_VISIT} AS visit, min(try_cast(time AS TIMESTAMP))
        FROM {table} WHERE visit IS NOT NULL GROUP BY ALL;
    """)
    passed_over, readings = Counter[str](), []
    for given, rows in stage.db.execute(f"SELECT code, count(*) FROM {table} GROUP BY 1").fetchall():
        system, code = _parts(given)
        if system in kinds:
            readings.append({"given": given, "kind": kinds[system], "system": system, "code": code})
        else:
            passed_over[system] += rows
    texts = pa.schema(dict.fromkeys(["given", "kind", "system", "code"], pa.string()))
    stage.db.register("readings", pa.Table.from_pylist(readings, texts))
    stage.db.execute(f"""
        CREATE OR REPLACE TABLE {table} AS
        SELECT line, subject_id, {_VISIT} AS visit, time, kind, system, nullif(readings.code, '') AS code
        FROM {table} JOIN readings ON {table}.code = given
    """)
    clean_codes(stage, table)
    parse_times(stage, table, "time", None)
    stage.db.execute(f"""
        INSERT INTO events
        SELECT subject_id, coalesce(visit, subject_id || ':' || time::DATE), time, kind, system, code FROM {table};
        DROP TABLE {table};
    """)
    return passed_over


def _parts(code: str) -> tuple[str, str]:
    """The system and the code in it."""
    for prefix, system in _MIMIC_SYSTEMS.items():
        if code.upper().startswith(prefix):
            return system, code[len(prefix) :]
    system, *rest = re.split("/+", code, maxsplit=1)
    return system_name(system), rest[0] if rest else code

"""MIMIC-III and MIMIC-IV, as PhysioNet ships them."""

from dataclasses import dataclass
from pathlib import Path

from graphdb.errors import GraphError
from graphdb.sources.codes import clean_codes
from graphdb.sources.cohort import finish_cohort, reject_bad_ids
from graphdb.sources.drug_aliases import ALIAS_SYSTEMS, count_aliases
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout
from graphdb.sources.times import parse_times

_ENDINGS = (".csv.gz", ".csv", ".tsv.gz", ".tsv", ".parquet")
_ICD_TABLES = {
    "diagnosis": ("diagnoses_icd", "d_icd_diagnoses", "icd9cm", "icd10cm"),
    "procedure": ("procedures_icd", "d_icd_procedures", "icd9proc", "icd10pcs"),
}
_ICD_COLUMNS = ("icd9_code", "icd_code", "icd_version")  # MIMIC-III has the first, MIMIC-IV the other two

# MIMIC-III hides ages over 89 by moving the birth 300 years back; MIMIC-IV calls them all 91.
_AGE = """coalesce(
    try_cast(anchor_age AS DOUBLE) + year(admittime) - try_cast(anchor_year AS DOUBLE),
    CASE WHEN date_sub('year', birth, admittime) > 150 THEN 91 ELSE date_sub('year', birth, admittime) END
)"""


@dataclass(frozen=True)
class Mimic(Source):
    kind = "cohort"
    date_format: str | None = None

    @property
    def default_name(self) -> str:
        folder = self.path.resolve()
        return folder.parent.name if folder.name == "hosp" else folder.name

    def read(self, stage: Stage) -> None:
        self._read_admissions(stage)
        records, names = [], []
        for kind, (table, dictionary, *systems) in _ICD_TABLES.items():
            if self._read(stage, table, Layout(("hadm_id",), _ICD_COLUMNS), required=kind == "diagnosis"):
                _name_icd_systems(stage, table, *systems)
                records.append(_records(stage, table, kind))
            if self._read(stage, dictionary, Layout(("long_title",), _ICD_COLUMNS)):
                _name_icd_systems(stage, dictionary, *systems)
                clean_codes(stage, dictionary)
                names.append(f"SELECT system, code, long_title AS name FROM {dictionary}")
        if self._read(stage, "prescriptions", Layout(("hadm_id", "drug"), ALIAS_SYSTEMS)):
            _add_codes(stage, "prescriptions", system="'drug'", code="drug")
            records.append(_records(stage, "prescriptions", "medication"))
            count_aliases(stage, "prescriptions")
        finish_cohort(
            stage,
            patients="SELECT subject_id AS id, gender AS sex FROM people",
            visits=f"""
                SELECT hadm_id AS id, subject_id AS patient, min(admittime) AS time, min({_AGE}) AS age
                FROM admissions JOIN (SELECT *, try_cast(dob AS DATE) AS birth FROM people) USING (subject_id)
                GROUP BY ALL
            """,
            records=" UNION ALL ".join(records),
            names=" UNION ALL ".join(names),
        )

    def _read_admissions(self, stage: Stage) -> None:
        self._read(stage, "admissions", Layout(("subject_id", "hadm_id", "admittime")), required=True)
        parse_times(stage, "admissions", "admittime", self.date_format)
        shared = "hadm_id IN (SELECT hadm_id FROM admissions GROUP BY 1 HAVING min(subject_id) <> max(subject_id))"
        stage.reject("admissions", shared, "several patients have this admission", "hadm_id")
        person = Layout(("subject_id",), ("gender", "dob", "anchor_age", "anchor_year"))
        if not self._read(stage, "patients", person, staged_as="people"):
            stage.db.execute(f"CREATE TABLE people ({', '.join(f'{column} VARCHAR' for column in person.columns)})")
        stage.db.execute(
            "INSERT INTO people (subject_id) SELECT subject_id FROM admissions EXCEPT SELECT subject_id FROM people"
        )

    def _read(self, stage: Stage, table: str, layout: Layout, *, required: bool = False, staged_as: str = "") -> bool:
        """Stage one table, if the folder has it."""
        path = self._find(table)
        if path is None:
            if required:
                raise GraphError(f"{self.path} has no {table}.csv or {table}.csv.gz. Give MIMIC's root or hosp folder.")
            stage.notes.append(f"There is no {table} table, so nothing was read from it.")
            return False
        staged_as = staged_as or table
        stage.read(staged_as, path, layout)
        for column in (name for name in layout.required if name.endswith("_id")):
            reject_bad_ids(stage, staged_as, column)
            # pandas writes an id column that has a gap as 142345.0
            stage.db.execute(f"UPDATE {staged_as} SET {column} = {column}[:-3] WHERE ends_with({column}, '.0')")
        return True

    def _find(self, table: str) -> Path | None:
        files = {file.name.lower(): file for pattern in ("*", "hosp/*") for file in self.path.glob(pattern)}
        return next((files[table + ending] for ending in _ENDINGS if table + ending in files), None)


def _add_codes(stage: Stage, table: str, *, system: str, code: str) -> None:
    stage.db.execute(f"CREATE OR REPLACE TABLE {table} AS SELECT *, {system} AS system, {code} AS code FROM {table}")


def _name_icd_systems(stage: Stage, table: str, icd9: str, icd10: str) -> None:
    version = "CASE WHEN icd_code IS NULL THEN 9 ELSE try_cast(icd_version AS DOUBLE) END"
    stage.reject(table, "coalesce(icd_code, icd9_code) IS NULL", "no icd_code or icd9_code")
    stage.reject(table, f"coalesce({version}, 0) NOT IN (9, 10)", "icd_version is not 9 or 10", "icd_version")
    _add_codes(stage, table, system=f"if({version} = 9, '{icd9}', '{icd10}')", code="coalesce(icd_code, icd9_code)")


def _records(stage: Stage, table: str, kind: str) -> str:
    """Clean a table of admissions' codes, and return SQL for its records."""
    stage.reject(table, "hadm_id NOT IN (SELECT hadm_id FROM admissions)", "no such admission", "hadm_id")
    clean_codes(stage, table)
    return f"SELECT hadm_id AS visit, '{kind}' AS kind, system, code FROM {table}"

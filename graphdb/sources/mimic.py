"""MIMIC-III and MIMIC-IV, as PhysioNet ships them."""

from graphdb.errors import GraphError
from graphdb.sources.codes import clean_codes
from graphdb.sources.cohort import finish_cohort
from graphdb.sources.drug_aliases import ALIAS_SYSTEMS, count_aliases
from graphdb.sources.folders import TableFolder
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout
from graphdb.sources.times import parse_optional_times, parse_times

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


class Mimic(TableFolder):
    # MIMIC-IV 1.0 keeps its admissions in core. Some unzippers make a folder of each file.
    places = ("hosp/*", "hosp/*.csv/*", "core/*", "*", "*.csv/*")
    wanted = "MIMIC's root or hosp folder"

    @property
    def default_name(self) -> str:
        folder = self.path.resolve()
        return folder.parent.name if folder.name == "hosp" else folder.name

    def read(self, stage: Stage) -> None:
        if "%y" in (self.date_format or ""):
            raise GraphError("MIMIC's years span over a century, so two digits misorder them. Load PhysioNet's files.")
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
        if self._read(stage, "prescriptions", Layout(("hadm_id", "drug"), ALIAS_SYSTEMS, multiline=True)):
            stage.db.execute("""
                ALTER TABLE prescriptions RENAME drug TO code;
                ALTER TABLE prescriptions ADD system VARCHAR DEFAULT 'drug'
            """)
            records.append(_records(stage, "prescriptions", "medication"))
            count_aliases(stage, "prescriptions")
        finish_cohort(
            stage,
            patients="SELECT subject_id AS id, gender AS sex FROM people",
            visits=f"""
                SELECT hadm_id AS id, subject_id AS patient, min(admittime) AS time, min({_AGE}) AS age
                FROM admissions JOIN (SELECT *, dob::DATE AS birth FROM people) USING (subject_id)
                GROUP BY ALL
            """,
            records=" UNION ALL ".join(records),
            names=" UNION ALL ".join(names),
            deaths="SELECT subject_id AS patient, dod::TIMESTAMP AS time FROM people",
        )
        if bare := stage.value("SELECT count(*) FROM visits ANTI JOIN diagnoses_icd ON id = hadm_id"):
            stage.notes.append(f"{bare:,} admissions have no diagnosis.")
        stage.db.execute("DROP TABLE diagnoses_icd; DROP TABLE IF EXISTS prescriptions")  # leave Neo4j the memory

    def _read_admissions(self, stage: Stage) -> None:
        self._read(stage, "admissions", Layout(("subject_id", "hadm_id", "admittime")), required=True)
        parse_times(stage, "admissions", "admittime", self.date_format)
        shared = "hadm_id IN (SELECT hadm_id FROM admissions GROUP BY 1 HAVING min(subject_id) <> max(subject_id))"
        stage.reject("admissions", shared, "several patients have this admission", "hadm_id")
        stage.refuse_if_mostly_wrong("admissions")
        person = Layout(("subject_id",), ("gender", "dob", "anchor_age", "anchor_year", "dod"))
        if self._read_or_empty(stage, "patients", person, staged_as="people"):
            for column in ("dob", "dod"):
                parse_optional_times(stage, "people", column, self.date_format)
        stage.db.execute(
            "INSERT INTO people (subject_id) SELECT subject_id FROM admissions EXCEPT SELECT subject_id FROM people"
        )


def _name_icd_systems(stage: Stage, table: str, icd9: str, icd10: str) -> None:
    version = "CASE WHEN icd_code IS NULL THEN 9 ELSE try_cast(icd_version AS DOUBLE) END"
    stage.reject(table, "coalesce(icd_code, icd9_code) IS NULL", "no icd_code or icd9_code")
    stage.reject(table, f"coalesce({version}, 0) NOT IN (9, 10)", "icd_version is not 9 or 10", "icd_version")
    stage.db.execute(f"""
        CREATE OR REPLACE TABLE {table} AS
        SELECT * EXCLUDE ({", ".join(_ICD_COLUMNS)}), if({version} = 9, '{icd9}', '{icd10}') AS system,
            coalesce(icd_code, icd9_code) AS code
        FROM {table}
    """)


def _records(stage: Stage, table: str, kind: str) -> str:
    """Clean a table of admissions' codes, and return SQL for its records."""
    stage.reject(table, "hadm_id NOT IN (SELECT hadm_id FROM admissions)", "no such admission", "hadm_id")
    clean_codes(stage, table)
    stage.refuse_if_mostly_wrong(table)
    return f"SELECT hadm_id AS visit, '{kind}' AS kind, system, code FROM {table}"

"""The clinical tables of OMOP's Common Data Model, version 5."""

from graphdb.sources.codes import clean_codes
from graphdb.sources.cohort import finish_cohort
from graphdb.sources.folders import TableFolder
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout
from graphdb.sources.times import parse_optional_times, parse_times

_EVENTS = {
    "diagnosis": ("condition_occurrence", "condition", "condition_start_date"),
    "procedure": ("procedure_occurrence", "procedure", "procedure_date"),
    "medication": ("drug_exposure", "drug", "drug_exposure_start_date"),
}
_MAPPABLE = {
    "diagnosis": ["icd9cm", "icd10cm"],
    "procedure": ["icd9proc", "icd10pcs"],
    "medication": ["rxnorm", "ndc"],
}
_SEX = "CASE whole_number(gender_concept_id) WHEN 8507 THEN 'M' WHEN 8532 THEN 'F' END"


class Omop(TableFolder):
    places = ("*", "*/*")
    wanted = "the folder with OMOP's tables"

    def read(self, stage: Stage) -> None:
        self._read_visits(stage)
        self._read_or_empty(stage, "person", Layout(("person_id",), ("gender_concept_id", "year_of_birth")))
        if self._read_or_empty(stage, "death", Layout(("person_id", "death_date"))):
            parse_optional_times(stage, "death", "death_date", self.date_format)
        self._read_or_empty(
            stage, "concept", Layout(("concept_id", "vocabulary_id", "concept_code"), ("concept_name",))
        )
        stage.db.execute("""
            CREATE TABLE vocabulary AS
            SELECT whole_number(concept_id) AS id, min(lower(vocabulary_id)) AS system, min(concept_code) AS code,
                min(concept_name) AS name
            FROM concept WHERE whole_number(concept_id) <> 0 GROUP BY 1;
            DROP TABLE concept
        """)
        tables = [table for kind in _EVENTS if (table := self._read_events(stage, kind))]
        events = " UNION ALL ".join(f"SELECT visit, kind, system, code, name FROM {table}" for table in tables)
        finish_cohort(
            stage,
            patients=f"SELECT person_id AS id, {_SEX} AS sex FROM visit_occurrence LEFT JOIN person USING (person_id)",
            visits="""
                SELECT visit_occurrence_id AS id, person_id AS patient, min(start) AS time,
                    min(year(start) - try_cast(year_of_birth AS DOUBLE)) AS age
                FROM visit_occurrence LEFT JOIN person USING (person_id) GROUP BY ALL
            """,
            records=events,
            names=f"SELECT DISTINCT system, code, name FROM ({events})",
            deaths="SELECT person_id AS patient, death_date::TIMESTAMP AS time FROM death",
        )

    def _read_visits(self, stage: Stage) -> None:
        table, optional = "visit_occurrence", ("visit_start_datetime", "visit_end_date")
        self._read(stage, table, Layout((f"{table}_id", "person_id", "visit_start_date"), optional), required=True)
        parse_times(stage, table, "visit_start_date", self.date_format)
        for column in optional:
            parse_optional_times(stage, table, column, self.date_format)
        shared = f"{table}_id IN (SELECT {table}_id FROM {table} GROUP BY 1 HAVING min(person_id) <> max(person_id))"
        stage.reject(table, shared, "several patients have this visit", f"{table}_id")
        stage.refuse_if_mostly_wrong(table)
        stage.db.execute(f"""
            CREATE OR REPLACE TABLE {table} AS SELECT *, coalesce(visit_start_datetime, visit_start_date) AS start
            FROM {table}
        """)

    def _read_events(self, stage: Stage, kind: str) -> str | None:
        """Leaves visit, kind, system, code and name in the table that it returns."""
        table, stem, date = _EVENTS[kind]
        names = {"standard": f"{stem}_concept_id", "source": f"{stem}_source_concept_id", "day": date}
        names |= {"source_value": f"{stem}_source_value", "visit": "visit_occurrence_id"}
        layout = Layout(("person_id", "standard"), ("source", "source_value", "visit", "day"), own_names=names)
        if not self._read(stage, table, layout, required=kind == "diagnosis"):
            return None
        self._find_visits(stage, table)
        # The hospital's own ICD code reaches the knowledge graph more often than the SNOMED concept made from it.
        stage.db.execute(f"""
            CREATE OR REPLACE TABLE {table} AS
            SELECT line, visit, '{kind}' AS kind, unnest(CASE
                WHEN usual.system IN {_MAPPABLE[kind]} THEN {_reading("usual")}
                WHEN own.system IN {_MAPPABLE[kind]} OR (own.id NOT NULL AND usual.id IS NULL) THEN {_reading("own")}
                WHEN usual.id IS NOT NULL THEN {_reading("usual")}
                WHEN whole_number(standard) > 0 THEN {{system: 'omop', code: whole_number(standard)::TEXT, name: NULL}}
                ELSE {{system: 'source_value', code: source_value, name: NULL}}
            END)
            FROM {table}
            LEFT JOIN vocabulary usual ON whole_number(standard) = usual.id
            LEFT JOIN vocabulary own ON whole_number(source) = own.id
        """)
        clean_codes(stage, table)
        stage.refuse_if_mostly_wrong(table)
        return table

    def _find_visits(self, stage: Stage, table: str) -> None:
        """A row that names no visit goes to the one that was under way on its day."""
        parse_optional_times(stage, table, "day", self.date_format)
        stage.db.execute(rf"""
            UPDATE {table} SET visit = regexp_replace(visit, '\.0$', '');
            UPDATE {table} SET visit = (
                SELECT max_by(visit_occurrence_id, (start, visit_occurrence_id)) FROM visit_occurrence visits
                WHERE visits.person_id = {table}.person_id
                    AND day::DATE BETWEEN start::DATE AND coalesce(visit_end_date, start)::DATE
            ) WHERE visit IS NULL;
        """)
        if outside := stage.value(f"DELETE FROM {table} WHERE visit IS NULL"):
            stage.notes.append(f"{outside:,} rows of {table} fall within no visit, and were passed over.")
        known = "SELECT visit_occurrence_id || ' ' || person_id FROM visit_occurrence"
        stage.reject(table, f"visit || ' ' || person_id NOT IN ({known})", "the person has no such visit", "visit")


def _reading(concept: str) -> str:
    return f"{{system: {concept}.system, code: {concept}.code, name: {concept}.name}}"

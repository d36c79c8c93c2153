"""A plain table of patients' records, one code a row."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from graphdb.errors import GraphError
from graphdb.schema import CODE_KINDS
from graphdb.sources.code_systems import kinds_of_systems
from graphdb.sources.codes import clean_codes
from graphdb.sources.cohort import clean_ids, finish_cohort
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout
from graphdb.sources.times import parse_optional_times, parse_times

_LAYOUT = Layout(("patient", "visit", "time", "system", "code"), ("sex", "age", "died"))
_YEARS = "try_cast(replace(age, ',', '.') AS DOUBLE)"
_AGE = f"CASE WHEN {_YEARS} BETWEEN 0 AND 150 THEN {_YEARS} END"


@dataclass(frozen=True)
class Records(Source):
    kind = "cohort"
    date_format: str | None = None
    own_systems: Mapping[str, str] = field(default_factory=dict)
    """Whether each of the user's own code systems holds diagnoses, procedures or medications."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The file's own names for our columns."""
    system: str | None = None
    """That of every row which names none."""
    titles: bool = field(default=True, kw_only=True)
    """Whether codes get their official titles, which take over a second to look up."""

    def read(self, stage: Stage) -> None:
        kinds = kinds_of_systems(self.own_systems)
        stage.db.register("kinds", pa.table({"system": list(kinds), "kind": list(kinds.values())}))
        stage.read("given", self.path, self._layout())
        if self.system:
            stage.db.execute("UPDATE given SET system = ? WHERE system IS NULL", [self.system])
        clean_ids(stage, "given", "patient", "visit")
        clean_codes(stage, "given")
        unknown = "system NOT IN (SELECT system FROM kinds)"
        stage.reject(
            "given", unknown, f"unknown system (declare it with --kind SYSTEM={'|'.join(CODE_KINDS)})", "system"
        )
        parse_times(stage, "given", "time", self.date_format, numbers=True)
        self._make_visit_ids_unique(stage)
        if unread := stage.value(f"SELECT count(age) - count({_AGE}) FROM given"):
            stage.notes.append(f"{unread:,} rows have an age that is not a number of years; it was left empty.")
        finish_cohort(
            stage,
            patients="SELECT patient AS id, sex FROM given",
            visits=f"SELECT visit AS id, patient, min(time) AS time, min({_AGE}) AS age FROM given GROUP BY ALL",
            records="FROM given JOIN kinds USING (system)",
            deaths=self._deaths(stage),
            titles=self.titles,
        )

    def _layout(self) -> Layout:
        """A column that the user names must be there."""
        if unknown := sorted(self.columns.keys() - set(_LAYOUT.columns)):
            raise GraphError(f"--column {unknown[0]}=...: choose from {', '.join(_LAYOUT.columns)}.")
        required = [name for name in _LAYOUT.columns if name in _LAYOUT.required or name in self.columns]
        required = [name for name in required if not (name == "system" and self.system)]
        optional = (name for name in _LAYOUT.columns if name not in required)
        return Layout(tuple(required), tuple(optional), own_names=self.columns)

    def _deaths(self, stage: Stage) -> str | None:
        if not stage.value("SELECT count(died) FROM given"):
            return None
        is_dated = stage.value("SELECT typeof(time) FROM given LIMIT 1") == "TIMESTAMP"
        if stage.value("SELECT bool_and(lower(died) IN ('0', '1', 'true', 'false', 'yes', 'no')) FROM given"):
            stage.notes.append("The column died says whether and not when, so it was passed over.")
            return None
        parse_optional_times(stage, "given", "died", self.date_format, numbers=not is_dated)
        if is_dated != (stage.value("SELECT typeof(died) FROM given LIMIT 1") == "TIMESTAMP"):
            raise GraphError(f"{self.path}: died must be written as time is, in dates or in plain numbers.")
        return "SELECT patient, died AS time FROM given"

    def _make_visit_ids_unique(self, stage: Stage) -> None:
        shared_id = "SELECT visit FROM given GROUP BY 1 HAVING min(patient) <> max(patient) ORDER BY 1 LIMIT 1"
        if shared := stage.value(shared_id):
            stage.notes.append(f"Several patients have a visit {shared}, so every visit's id is PATIENT:VISIT.")
            stage.db.execute("UPDATE given SET visit = patient || ':' || visit")
            if clash := stage.value(shared_id):
                raise GraphError(f"{self.path}: {clash} names two patients' visits. Give each visit an id of its own.")

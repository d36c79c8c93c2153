"""A plain table of patients' records, one code a row."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from graphdb.errors import GraphError
from graphdb.schema import CODE_KINDS
from graphdb.sources.code_systems import SYSTEMS, system_name
from graphdb.sources.codes import clean_codes
from graphdb.sources.cohort import finish_cohort, reject_bad_ids
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout
from graphdb.sources.times import parse_times

_LAYOUT = Layout(("patient", "visit", "time", "system", "code"), ("sex", "age"))
_YEARS = "try_cast(replace(age, ',', '.') AS DOUBLE)"
_AGE = f"CASE WHEN {_YEARS} BETWEEN 0 AND 150 THEN {_YEARS} END"


@dataclass(frozen=True)
class Records(Source):
    kind = "cohort"
    date_format: str | None = None
    own_systems: Mapping[str, str] = field(default_factory=dict)
    """Whether each of the user's own code systems holds diagnoses, procedures or medications."""
    titles: bool = field(default=True, kw_only=True)
    """Whether codes get their official titles, which take over a second to look up."""

    def read(self, stage: Stage) -> None:
        stage.db.register("kinds", self._kinds())
        stage.read("given", self.path, _LAYOUT)
        reject_bad_ids(stage, "given", "patient", "visit")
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
            titles=self.titles,
        )

    def _kinds(self) -> pa.Table:
        kinds = {name: system.kind for name, system in SYSTEMS.items()}
        for system, kind in self.own_systems.items():
            if kind.lower() not in CODE_KINDS:
                raise GraphError(f"--kind {system}={kind}: the kind must be one of {', '.join(CODE_KINDS)}.")
            kinds[system_name(system)] = kind.lower()
        return pa.table({"system": list(kinds), "kind": list(kinds.values())})

    def _make_visit_ids_unique(self, stage: Stage) -> None:
        shared_id = "SELECT visit FROM given GROUP BY 1 HAVING min(patient) <> max(patient) ORDER BY 1 LIMIT 1"
        if shared := stage.value(shared_id):
            stage.notes.append(f"Several patients have a visit {shared}, so every visit's id is PATIENT:VISIT.")
            stage.db.execute("UPDATE given SET visit = patient || ':' || visit")
            if clash := stage.value(shared_id):
                raise GraphError(f"{self.path}: {clash} names two patients' visits. Give each visit an id of its own.")

"""A cohort that is chosen from a loaded one. It copies nothing: it lists its patients, each with an index visit.

A patient enters at the first visit by which they have met every criterion, so the future never chooses the past.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from graphdb import loading
from graphdb.catalog import Catalog, Load
from graphdb.connection import Graph, Row
from graphdb.errors import GraphError
from graphdb.extraction import read_visits
from graphdb.progress import Progress, silent
from graphdb.queries import Question
from graphdb.sources.code_systems import BY_PREFIX, system_name, usual_form
from graphdb.sources.patient_lists import read_patients


@dataclass(frozen=True)
class Criteria:
    patients: Path | None = None
    """A file with the column patient, and maybe visit."""
    cypher: str | None = None
    """It returns patient and visit."""
    codes: Sequence[str] = ()
    """Any of these, or of the codes under them: 428, I50, icd9proc:37.6"""
    min_age: float | None = None
    without_codes: Sequence[str] = ()
    """None of these up to the index visit."""


class Selection(NamedTuple):
    index_visits: dict[str, str]
    """By patient."""
    attrition: list[Row]
    notes: list[str]


def select(graph: Graph, name: str, base: str | None, criteria: Criteria, progress: Progress = silent) -> Selection:
    """Store the selection under this name, in place of an earlier one."""
    catalog = Catalog(graph)
    cohort = catalog.cohort(base)
    if base and base != cohort.name:
        raise GraphError(f"{base} is itself chosen from {cohort.name}. Give --from {cohort.name}, and all criteria.")
    progress("Choosing patients", 0, None)
    chosen = _Chooser(graph, cohort.name).choose(criteria)
    digest = hashlib.sha256(json.dumps(sorted(chosen.index_visits.items())).encode()).hexdigest()[:32]
    new = Load(name, "selection", digest, {"patients": len(chosen.index_visits)}, base=cohort.name)
    with graph.sole_writer(progress):
        Catalog(graph).require_unchanged({cohort.name: str(cohort.digest)}, "this command began", "Run it again.")
        old = loading.predecessor(graph, name, new.kind)
        removed = loading.remove(graph, old, progress) if old and old != new else []
        patients, visits = zip(*chosen.index_visits.items(), strict=True)
        account = json.dumps([chosen.attrition, chosen.notes])
        graph.write("load/record_selection", load=new.properties, patients=patients, visits=visits, account=account)
    return chosen._replace(notes=chosen.notes + removed)


def read_selection(graph: Graph, name: str) -> Selection:
    [row] = graph.read("extract/selection", name=name)
    return Selection(dict(zip(row["patients"], row["visits"], strict=True)), *json.loads(row["account"]))


class _Chooser:
    def __init__(self, graph: Graph, cohort: str) -> None:
        self._graph, self._cohort, self._notes = graph, cohort, list[str]()
        self._visits = read_visits(graph, cohort)[0]
        self._codes = graph.read("extract/codes", cohort=cohort, sources=[])

    def choose(self, criteria: Criteria) -> Selection:
        visits = self._visits
        is_in = pd.Series(True, visits.index)
        attrition = [self._counted(f"All of {self._cohort}", is_in)]
        for step, is_met in self._conditions(criteria):
            is_in &= self._from_then_on(is_met)
            attrition.append(self._counted(step, is_in.groupby(visits["patient"]).transform("any")))
        if criteria.without_codes:
            is_index = is_in & ~is_in.groupby(visits["patient"]).shift(fill_value=False)
            is_barred = is_index & self._from_then_on(self._has(criteria.without_codes, "--without-code"))
            is_in &= ~is_barred.groupby(visits["patient"]).transform("any")
            step = f"Without {' or '.join(criteria.without_codes)} by the index visit"
            attrition.append(self._counted(step, is_in.groupby(visits["patient"]).transform("any")))
        if not is_in.any():
            steps = "; ".join(f"{row['step']}: {row['patients']:,}" for row in attrition)
            raise GraphError(f"No patient is left, so nothing was stored. {steps}. Loosen the criteria.")
        attrition.append(self._counted("From the index visit on", is_in))
        entries = visits[is_in].drop_duplicates("patient")
        return Selection(dict(zip(entries["patient"], entries["visit"], strict=True)), attrition, self._notes)

    def _conditions(self, criteria: Criteria) -> Iterator[tuple[str, pd.Series]]:
        """Each one's description, and the visits that meet it."""
        if criteria.patients:
            yield f"Listed in {criteria.patients.name}", self._listed(read_patients(criteria.patients), "The list")
        if criteria.cypher:
            yield "Found by the query", self._listed(self._answer(criteria.cypher), "The query")
        if criteria.codes:
            yield f"With {' or '.join(criteria.codes)}", self._has(criteria.codes, "--code")
        if criteria.min_age is not None:
            yield f"Aged {criteria.min_age:g} or more", self._visits["age"] >= criteria.min_age

    def _answer(self, cypher: str) -> pd.DataFrame:
        rows = pd.DataFrame(Question(cypher, {"cohort": self._cohort}).rows(self._graph), dtype=object)
        rows = rows.map(lambda value: value["properties"].get("id") if isinstance(value, dict) else value)
        if len(rows) and not {"patient", "visit"} <= set(rows):
            raise GraphError(
                "The query must return patient and visit: the visit at which the patient is known to qualify. "
                "Without it, later events would choose earlier visits. As in: RETURN p.id AS patient, v.id AS visit"
            )
        return rows.reindex(columns=["patient", "visit"]).dropna().astype(str)

    def _listed(self, listed: pd.DataFrame, what: str) -> pd.Series:
        visits, has_visit = self._visits, listed["visit"].notna()
        keys, wanted = (pd.MultiIndex.from_frame(part[["patient", "visit"]]) for part in (visits, listed[has_visit]))
        is_met = keys.isin(wanted) | visits["patient"].isin(listed["patient"][~has_visit])
        if strangers := sorted(set(listed["patient"]) - set(visits["patient"][is_met])):
            self._notes.append(
                f"{what} has {len(strangers):,} patients, such as {strangers[0]}, who are not in {self._cohort} "
                "or lack the visit that is named."
            )
        if not has_visit.all():
            self._notes.append(
                f"{what} names no visit for {(~has_visit).sum():,} patients, who count from their first. "
                "If they were chosen for something later, add the column visit."
            )
        return is_met

    def _has(self, wanted: Sequence[str], option: str) -> pd.Series:
        elements = {element for text in wanted for element in self._matching(text, option)}
        return ~self._visits["codes"].map(elements.isdisjoint)

    def _matching(self, text: str, option: str) -> list[str]:
        systems = {code["system"] for code in self._codes}
        prefix, _, rest = text.partition(":")
        systems, given = ({system_name(prefix)}, rest) if rest and system_name(prefix) in systems else (systems, text)
        forms = {system: form for system in systems if (form := usual_form(system, given.strip()))}
        found: dict[str, list[str]] = {}
        for code in self._codes:
            form = forms.get(code["system"])
            if form and (code["code"].startswith(form) if code["system"] in BY_PREFIX else code["code"] == form):
                found.setdefault(code["system"], []).append(code["element"])
        # 428 is heart failure as it stands, and a procedure only once it is read as 42.8.
        meant = [system for system in found if forms[system].lower() == given.strip().lower()] or list(found)
        if len(meant) > 1:
            raise GraphError(
                f"{option} {text} may be {' or '.join(f'{one}:{forms[one]}' for one in meant)}. Write which."
            )
        if not meant:
            self._notes.append(f"No code of {self._cohort} matches {text}.")
        return found[meant[0]] if meant else []

    def _from_then_on(self, is_met: pd.Series) -> pd.Series:
        return is_met.astype(bool).groupby(self._visits["patient"]).cummax()

    def _counted(self, step: str, is_in: pd.Series) -> Row:
        return {"step": step, "patients": self._visits["patient"][is_in].nunique(), "visits": int(is_in.sum())}

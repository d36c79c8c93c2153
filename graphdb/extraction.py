"""Read a cohort out of the graph, or out of a file that is only to be scored."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pandas as pd

from graphdb.connection import Graph
from graphdb.errors import GraphError
from graphdb.sources import Records
from graphdb.sources.stage import open_stage

_EPOCH = pd.Timestamp(0, unit="s")


@dataclass(frozen=True)
class CohortTables:
    codes: pd.DataFrame
    """element, kind, system, code, name and a list of concepts; sorted by kind, system and code"""
    visits: pd.DataFrame
    """patient, number, visit, time, age, sex, died and a list of its codes' elements; sorted by patient and number"""
    is_dated: bool
    """If so, time and died are in days since 1970."""
    interactions: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["one", "other", "severity"]))
    """one, other (both elements) and severity"""
    classes: pd.DataFrame = field(default_factory=pd.DataFrame)
    """drug_system, drug_code, and the code, name and concepts of one of that drug's classes"""


def read_cohort(graph: Graph, cohort: str, sources: Sequence[str], patients: list[str] | None = None) -> CohortTables:
    """Only the concepts of these knowledge sources count."""
    with ThreadPoolExecutor(1) as thread:  # a server that has just started spends much of its time planning
        reading = thread.submit(read_visits, graph, cohort, patients)
        codes = pd.DataFrame(graph.read("extract/codes", cohort=cohort, sources=sources))
        interactions = pd.DataFrame(graph.read("extract/interactions", cohort=cohort)[0])
        classes = pd.DataFrame(graph.read("extract/classes", cohort=cohort, sources=sources)[0])
        return CohortTables(codes, *reading.result(), interactions, classes)


def read_visits(graph: Graph, cohort: str, patients: list[str] | None = None) -> tuple[pd.DataFrame, bool]:
    """The visits of `CohortTables`, and whether they are dated."""
    pieces = graph.read("extract/visits", cohort=cohort, patients=patients)
    if not any(piece["visit"] for piece in pieces):
        raise GraphError(f"Cohort {cohort} has no patient {', '.join(patients or ['at all'])[:100]}.")
    visits = pd.concat(map(pd.DataFrame, pieces)).sort_values(["patient", "number"], ignore_index=True)
    return _with_numbers(visits.assign(age=visits["age"].where(visits["age"] >= 0)))


def _with_numbers(visits: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """From times as text."""
    is_dated = ":" in visits["time"].iloc[0]
    for column in ("time", "died"):
        texts = visits[column].astype(object).replace("", None)
        if is_dated:
            visits[column] = (
                pd.to_datetime(texts, format="ISO8601").dt.as_unit("s") - _EPOCH
            ).dt.total_seconds() / 86400
        else:
            visits[column] = texts.astype(float)
    return visits.assign(age=visits["age"].astype(float)), is_dated


def read_file(records: Records) -> tuple[CohortTables, list[str]]:
    """The same tables from a file, with no graph, and notes on what was wrong in it."""
    with open_stage() as stage:
        records.read(stage)
        [file] = stage.summaries()
        if not file.kept:
            raise GraphError(f"{records.path} has no rows of data.")
        codes = stage.table("SELECT row_number() OVER () AS element, kind, system, code, name FROM codes")
        stage.db.register("numbered", codes)
        visits = stage.table("""
            SELECT patient, number, visit, time::VARCHAR AS time, age, coalesce(sex, '') AS sex, '' AS died,
                   list(element) AS codes
            FROM visits JOIN records ON visits.id = visit JOIN numbered USING (kind, system, code)
            JOIN patients ON patient = patients.id
            GROUP BY ALL ORDER BY patient, number
        """)
        notes = [f"Passed over {rows:,} rows of {file.file}: {reason}." for reason, rows in file.reasons.items()]
        tables = CohortTables(codes.to_pandas().assign(concepts=[[]] * len(codes)), *_with_numbers(visits.to_pandas()))
        return tables, notes + stage.notes

"""Read a cohort out of the graph, or out of a file that is only to be scored."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

import cypher
from graphdb.connection import Graph
from graphdb.errors import GraphError
from graphdb.schema import RECORD_TYPES
from graphdb.sources import Records
from graphdb.sources.stage import open_stage


@dataclass(frozen=True)
class CohortTables:
    codes: pd.DataFrame
    """element, kind, system, code, name and a list of concepts; sorted by kind, system and code"""
    visits: pd.DataFrame
    """patient, number, visit, day and a list of its codes' elements; sorted by patient and number"""
    interactions: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["one", "other", "severity"]))
    """one, other (both elements) and severity"""
    classes: pd.DataFrame = field(default_factory=pd.DataFrame)
    """drug_system, drug_code, and the code, name and concepts of one of that drug's classes"""


def read_cohort(graph: Graph, cohort: str, sources: Sequence[str]) -> CohortTables:
    """Only the concepts of these knowledge sources count."""
    rows = graph.stream(cypher.query("extract/visits").text, {"cohort": cohort, "types": list(RECORD_TYPES.values())})
    visits = pd.DataFrame(map(tuple, rows), columns=["patient", "number", "visit", "day", "codes"])
    return CohortTables(
        pd.DataFrame(graph.read("extract/codes", cohort=cohort, sources=sources)),
        visits.sort_values(["patient", "number"], ignore_index=True),
        pd.DataFrame(graph.read("extract/interactions", cohort=cohort)[0]),
        pd.DataFrame(graph.read("extract/classes", cohort=cohort, sources=sources)[0]),
    )


def read_file(records: Records) -> tuple[CohortTables, list[str]]:
    """The same tables from a file, with no graph, and notes on what was wrong in it."""
    with open_stage() as stage:
        records.read(stage)
        [file] = stage.summaries()
        if not file.kept:
            raise GraphError(f"{records.path} has no rows of data.")
        codes = stage.table("SELECT row_number() OVER () AS element, kind, system, code, name FROM codes")
        stage.db.register("numbered", codes)
        is_dated = stage.value("SELECT typeof(time) FROM visits") == "TIMESTAMP"
        visits = stage.table(f"""
            SELECT patient, number, id AS visit, {"epoch(time) / 86400" if is_dated else "time::DOUBLE"} AS day,
                   list(element) AS codes
            FROM visits JOIN records ON id = visit JOIN numbered USING (kind, system, code)
            GROUP BY ALL ORDER BY patient, number
        """)
        notes = [f"Passed over {rows:,} rows of {file.file}: {reason}." for reason, rows in file.reasons.items()]
        return CohortTables(
            codes.to_pandas().assign(concepts=[[]] * len(codes)), visits.to_pandas()
        ), notes + stage.notes

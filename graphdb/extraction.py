"""Read a cohort out of the graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

import cypher
from graphdb.connection import Graph
from graphdb.schema import RECORD_TYPES


@dataclass(frozen=True)
class CohortTables:
    codes: pd.DataFrame
    """element, kind, system, code, name and a list of concepts; sorted by kind, system and code"""
    visits: pd.DataFrame
    """patient, number, visit, day and a list of its codes' elements; sorted by patient and number"""
    interactions: pd.DataFrame
    """one, other (both elements) and severity"""


def read_cohort(graph: Graph, cohort: str, sources: Sequence[str]) -> CohortTables:
    """Only the concepts of these knowledge sources count."""
    rows = graph.stream(cypher.query("extract/visits").text, {"cohort": cohort, "types": list(RECORD_TYPES.values())})
    visits = pd.DataFrame(map(tuple, rows), columns=["patient", "number", "visit", "day", "codes"])
    return CohortTables(
        pd.DataFrame(graph.read("extract/codes", cohort=cohort, sources=sources)),
        visits.sort_values(["patient", "number"], ignore_index=True),
        pd.DataFrame(graph.read("extract/interactions", cohort=cohort)[0]),
    )

"""What the graph holds."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from graphdb.catalog import Catalog
from graphdb.connection import Graph, Row

_MISSES_SHOWN = 10


@dataclass(frozen=True)
class GraphStatus:
    loads: list[Row]
    coverage: list[Row]
    """For each cohort and kind of code, how many codes and records reach the knowledge graph."""
    runs: list[Row]
    """Those that have results in the graph."""


def graph_status(graph: Graph) -> GraphStatus:
    used = (code for code in graph.read("extract/coverage") if code["records"])
    groups = groupby(used, itemgetter("cohort", "kind"))
    return GraphStatus(
        [
            {"name": load.name, "kind": load.kind, "status": load.status, "counts": load.counts}
            for load in Catalog(graph).loads.values()
        ],
        [_coverage(cohort, kind, list(codes)) for (cohort, kind), codes in groups],
        graph.read("writeback/runs"),
    )


def _coverage(cohort: str, kind: str, codes: list[Row]) -> Row:
    """`codes` has the most frequent first."""
    misses = [code for code in codes if not code["how"]]
    by_how: Counter[str] = Counter()
    for code in codes:
        if code["how"]:
            by_how[code["how"]] += code["records"]
    coverage = {
        "cohort": cohort,
        "kind": kind,
        "codes": len(codes),
        "codes_mapped": len(codes) - len(misses),
        "records": sum(code["records"] for code in codes),
        "records_mapped": by_how.total(),
        "records_by_how": dict(by_how.most_common()),
        "misses": [
            {key: code[key] for key in ("system", "code", "name", "records")} for code in misses[:_MISSES_SHOWN]
        ],
    }
    if kind == "medication":
        coverage |= {f"records_{has}": sum(c["records"] for c in codes if c[has]) for has in ("classed", "checked")}
    return coverage

"""A folder with a cohort and the knowledge around it, to train on where there is no database."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from ml.arrays import Indices
from ml.cohort import Cohort
from ml.design import DiagnosisLevel
from ml.errors import RunError
from ml.experiment import Store
from ml.files import draft_of
from ml.knowledge import Edge, Reach
from ml.trainer import Progress, silent

FORMAT_VERSION = 1
_EDGE_COLUMNS = ["source", "predicate", "target", "backward"]


def export(store: Store, folder: Path, hops: int, fan_out: int, progress: Progress = silent) -> dict[str, int]:
    """Returns what it holds. Any run that reaches no further gets the same inputs from it as from the store."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise RunError(f"{folder} exists and is not an empty folder. Name another.")
    progress("Reading the cohort", 0, None)
    cohort = store.cohort()
    mapped = sorted(set().union(*cohort.codes["concepts"], *cohort.classes["concepts"]))
    progress("Reading the knowledge graph", 0, None)
    reaches = {"edges": Reach(hops, fan_out), "edges_among_mapped": Reach(1, None, mapped_only=True)}
    tables = {name: pd.DataFrame(store.edges(mapped, reach), columns=_EDGE_COLUMNS) for name, reach in reaches.items()}
    tables |= {
        "patients": pd.DataFrame({"id": cohort.patients, "visits": cohort.visit_counts}),
        "visits": cohort.facts.assign(id=cohort.visits, time=cohort.times),
        "codes": cohort.codes,
        "classes": cohort.classes,
        "records": _entries(cohort.records),
        "interactions": _entries(cohort.interactions),
        **{f"groups_{level}": store.cohort(level).groups for level in get_args(DiagnosisLevel)},
    }
    about = {"format": FORMAT_VERSION, "hops": hops, "fan_out": fan_out}
    about |= {key: getattr(cohort, key) for key in ("name", "notes", "is_dated")}
    fingerprints = [store.fingerprint(with_knowledge=wanted) for wanted in (False, True)]
    with draft_of(folder) as draft:
        draft.mkdir()
        (draft / "snapshot.json").write_text(json.dumps(about | {"fingerprints": fingerprints}), encoding="utf-8")
        for name, table in tables.items():
            table.to_parquet(draft / f"{name}.parquet", index=False, write_page_checksum=True)
    return {name: len(tables[name]) for name in ("patients", "visits", "codes", "records", "edges")}


class Snapshot:
    """A `Store`. Its tables of edges list each concept's best-evidenced first."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self._about: dict[str, Any] = json.loads((folder / "snapshot.json").read_text(encoding="utf-8"))
        except (OSError, ValueError) as error:
            raise RunError(f"{folder} is not a snapshot. Make one with `kg export`.") from error
        if (version := self._about["format"]) > FORMAT_VERSION:
            raise RunError(
                f"The snapshot {folder} has format {version}, newer than our {FORMAT_VERSION}. Upgrade medkg."
            )
        self.name: str = self._about["name"]

    def cohort(self, level: DiagnosisLevel = "given") -> Cohort:
        return replace(self._cohort, groups=self._table(f"groups_{level}"))

    def edges(self, concepts: Sequence[str], reach: Reach) -> Iterator[Edge]:
        if reach.mapped_only:
            edges = self._table("edges_among_mapped")
            edges = edges[edges["source"].isin(concepts)]
            edges = edges if reach.predicates is None else edges[edges["predicate"].isin(reach.predicates)]
        else:
            self._require_within(reach)
            edges = self._table("edges")
        edges, reached = edges.groupby("target").head(reach.fan_out or len(edges)), set(concepts)
        for _ in range(reach.hops - 1):
            reached |= set(edges["source"][edges["target"].isin(reached)])
        yield from edges[edges["target"].isin(reached)].itertuples(index=False, name=None)

    def fast_rp(self, ends: Indices, nodes: int, size: int) -> np.ndarray:
        raise RunError("FastRP runs in Neo4j, so it cannot start a run from a snapshot. Leave out start=fastrp.")

    def fingerprint(self, *, with_knowledge: bool) -> dict[str, str]:
        return dict(self._about["fingerprints"][with_knowledge])

    @cached_property
    def _cohort(self) -> Cohort:
        patients, visits, codes = map(self._table, ("patients", "visits", "codes"))
        records, interactions = (
            sparse.csr_array((table["value"], (table["row"], table["column"])), (rows, len(codes)))
            for table, rows in ((self._table("records"), len(visits)), (self._table("interactions"), len(codes)))
        )
        return Cohort(
            self.name, patients["id"].tolist(), np.array(patients["visits"]), visits.pop("id").tolist(), codes, records,
            np.array(visits.pop("time")), interactions, self._table("classes"), tuple(self._about["notes"]), visits,
            self._about["is_dated"],
        )  # fmt: skip

    def _require_within(self, reach: Reach) -> None:
        hops, fan_out = self._about["hops"], self._about["fan_out"]
        if reach.hops > hops or not reach.fan_out or reach.fan_out > fan_out or reach.predicates:
            raise RunError(
                f"The snapshot holds {hops} hops at a fan-out of {fan_out}, and this model reads {reach.hops} at "
                f"{reach.fan_out or 'no cap'}. Export again with more --hops or --fan-out."
            )

    def _table(self, name: str) -> pd.DataFrame:
        try:
            table = pd.read_parquet(self._folder / f"{name}.parquet", page_checksum_verification=True)
        except (OSError, ValueError) as error:
            raise RunError(f"Cannot read {name}.parquet of the snapshot {self._folder}. Copy it again.") from error
        return table.assign(concepts=table["concepts"].map(list)) if "concepts" in table else table


def _entries(matrix: sparse.csr_array) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(("row", "column", "value"), sparse.find(matrix), strict=True)))

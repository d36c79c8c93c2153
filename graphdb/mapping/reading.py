"""Read from the graph what links are derived from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from graphdb.bulk import BulkWriter
from graphdb.connection import Graph
from graphdb.mapping.interactions import Entry, Interactions
from graphdb.mapping.maps import Key, Maps


@dataclass(frozen=True)
class Code:
    element: str
    kind: str
    key: Key
    properties: Mapping[str, Any] = field(default_factory=dict)

    @property
    def loads(self) -> Sequence[str]:
        """The cohorts that use it. A drug class may have none."""
        loads: Sequence[str] = self.properties.get("loads", ())
        return loads

    @property
    def given_name(self) -> str | None:
        """The first load that gives a name wins."""
        return next(filter(None, self.properties.get("names", ())), None)


def read_codes(graph: Graph) -> list[Code]:
    rows = ((row["element"], row["code"]) for row in graph.read("load/derive_read_codes"))
    return [Code(element, code["kind"], Key(code["system"], code["code"]), code) for element, code in rows]


def read_maps(graph: Graph) -> Maps:
    maps = Maps()
    rows = graph.read("load/derive_read_maps")
    if any(any(row["cuis"]) for row in rows):
        maps.add_concepts(**graph.read("load/derive_read_concepts")[0])
    for row in rows:
        for code, *targets in zip(row["codes"], row["cuis"], row["atcs"], row["rxcuis"], row["titles"], strict=True):
            maps.add(Key(row["system"], code), *targets)
    for row in graph.read("load/derive_read_aliases"):
        for system, code, count in zip(row["systems"], row["codes"], row["counts"], strict=True):
            maps.aliases[Key(row["system"], row["code"])][Key(system, code)] += count
    return maps


def read_interactions(graph: Graph) -> Interactions:
    rows = graph.read("load/derive_read_interactions")
    return Interactions([(Entry(row["drug"], row["cohort"]), row["others"], row["severities"]) for row in rows])


def concept_elements(bulk: BulkWriter, concepts: Collection[str]) -> dict[str, str]:
    ids = list(concepts)
    elements = bulk.elements("Linking codes to concepts", "writeback/find_concepts", pa.table({"id": ids}))
    return dict(zip(ids, elements.to_pylist(), strict=True))

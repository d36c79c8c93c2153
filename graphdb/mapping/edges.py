"""Write only what changed. A code keeps a digest of the derived edges of each type that leave it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from graphdb.bulk import BATCH_ROWS, BulkWriter
from graphdb.mapping.reading import Code

_EDGES_AT_ONCE = 200_000


@dataclass(frozen=True)
class Fan:
    """All edges of one type that should leave a code."""

    start: Code
    end_ids: Sequence[str]
    """These are the same in every graph, as element ids are not."""
    end_elements: Sequence[str]
    columns: Mapping[str, Sequence[str | None]]

    @cached_property
    def digest(self) -> str | None:
        text = "\0".join(
            filter(None, [*self.end_ids, *(value for column in self.columns.values() for value in column)])
        )
        return hashlib.blake2b(text.encode(), digest_size=8).hexdigest() if text else None


def keep_current(bulk: BulkWriter, edge_type: str, fans: Iterable[Fan]) -> None:
    changed: list[Fan] = []
    edges = 0
    for fan in fans:
        if fan.digest != fan.start.properties.get(_digest_property(edge_type)):
            changed.append(fan)
            if (edges := edges + len(fan.end_ids)) >= _EDGES_AT_ONCE:
                _replace(bulk, edge_type, changed)
                changed, edges = [], 0
    if changed:
        _replace(bulk, edge_type, changed)


def set_properties(bulk: BulkWriter, wanted: Iterable[tuple[Code, Mapping[str, object]]]) -> None:
    """None removes a property."""
    _set(bulk, [
        (code, values) for code, values in wanted
        if any(code.properties.get(key) != value for key, value in values.items())
    ])  # fmt: skip


def _replace(bulk: BulkWriter, edge_type: str, fans: Sequence[Fan]) -> None:
    """Until its edges are whole a code has a digest that matches nothing, so the next load mends what a kill left."""
    _set(bulk, [(fan.start, {_digest_property(edge_type): "unfinished"}) for fan in fans])
    bulk.graph.write("load/derive_delete_edges", type=edge_type, elements=[fan.start.element for fan in fans])
    columns = {
        "start": [fan.start.element for fan in fans for _ in fan.end_elements],
        "end": [end for fan in fans for end in fan.end_elements],
    } | {column: [value for fan in fans for value in fan.columns[column]] for column in fans[0].columns}
    bulk.create_edges(edge_type, pa.table({key: pa.array(values, pa.string()) for key, values in columns.items()}))
    _set(bulk, [(fan.start, {_digest_property(edge_type): fan.digest}) for fan in fans])


def _set(bulk: BulkWriter, changes: Sequence[tuple[Code, Mapping[str, object]]]) -> None:
    for start in range(0, len(changes), BATCH_ROWS):
        codes, values = zip(*changes[start : start + BATCH_ROWS], strict=True)
        bulk.graph.write("load/derive_set", elements=[code.element for code in codes], values=list(values))


def _digest_property(edge_type: str) -> str:
    return f"_{edge_type.lower()}"

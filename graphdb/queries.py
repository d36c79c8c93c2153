"""Run a saved query or the user's own Cypher, read-only."""

import difflib
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from neo4j import exceptions, graph, time

import cypher
from graphdb.connection import Graph, Row
from graphdb.errors import GraphError

_ANSWERS = ("yes", "no")


def saved_queries() -> dict[str, cypher.Query]:
    return cypher.folder("explore")


@dataclass(frozen=True)
class Question:
    text: str
    parameters: Mapping[str, Any]
    is_saved: bool = False

    @classmethod
    def of(cls, name_or_cypher: str, parameters: Mapping[str, Any]) -> Self:
        """One word names a saved query, whose parameters are checked and filled up with their defaults."""
        if not re.fullmatch(r"[\w-]*", name_or_cypher):
            return cls(name_or_cypher, parameters)
        saved, name = saved_queries(), name_or_cypher.lower().replace("-", "_")
        if name not in saved:
            choices = difflib.get_close_matches(name, saved) or saved
            raise GraphError(f"There is no saved query {name_or_cypher!r}. Try: {', '.join(choices)}.")
        declared = saved[name].parameters
        if unknown := sorted(set(parameters) - set(declared)):
            raise GraphError(f"The query {name} has no parameter {unknown[0]}. It takes: {', '.join(declared)}.")
        values = {**declared, **parameters}
        if missing := [key for key, value in values.items() if value is None]:
            raise GraphError(f"The query {name} needs {' '.join(f'--param {key}=...' for key in missing)}")
        for key, default in declared.items():
            if default and default.isdecimal() and not str(values[key]).isdecimal():
                raise GraphError(f"--param {key} must be a whole number, not {values[key]!r}.")
            if default in _ANSWERS and values[key] not in _ANSWERS:
                raise GraphError(f"--param {key} must be yes or no, not {values[key]!r}.")
        return cls(saved[name].text, values, is_saved=True)

    def rows(self, graph: Graph) -> Iterator[Row]:
        """The answer, in values that JSON can hold."""
        if self.is_saved and (runs := [self.parameters[key] for key in ("run", "other") if key in self.parameters]):
            _require_written(graph, runs)
        try:
            for record in graph.stream(self.text, dict(self.parameters)):
                yield {key: _plain(value) for key, value in record.items()}
        except exceptions.ClientError as error:
            if error.code in ("Neo.ClientError.Statement.AccessMode", "Neo.ClientError.Security.Forbidden"):
                raise GraphError("Queries here are read-only. To change the graph, use Neo4j Browser.") from error
            raise


def _require_written(graph: Graph, runs: list[str]) -> None:
    written = {row["name"]: row for row in graph.read("writeback/runs") if row["status"] == "complete"}
    for run in runs:
        if run not in list(written):  # a JSON parameter may be unhashable
            raise GraphError(
                f"The graph holds no results of run {run!r}; `kg writeback` puts them there. "
                f"Written back: {', '.join(written) or 'none'}."
            )
    if len({(written[run]["cohort"], written[run]["task"]) for run in runs}) > 1:
        raise GraphError(f"Runs {' and '.join(runs)} differ in cohort or task. `kg query runs` lists those of each.")


def _plain(value: Any) -> Any:
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else str(value)
        case graph.Node():
            return {"labels": sorted(value.labels - {"_Medkg"}), "properties": _plain(dict(value))}
        case graph.Relationship():
            start, end = (node.get("name") if node is not None else None for node in value.nodes)
            return {"type": value.type, "start": _plain(start), "end": _plain(end), "properties": _plain(dict(value))}
        case graph.Path():
            return {"nodes": _plain(value.nodes), "relationships": _plain(value.relationships)}
        case time.DateTime() | time.Time():
            return value.iso_format().replace(".000000000", "")
        case time.Duration():  # before the tuples, of which it is one
            return str(value)
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple() | bytes():
            return [_plain(item) for item in value]
    return str(value)

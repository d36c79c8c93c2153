import json

import pytest

from graphdb.errors import GraphError
from graphdb.queries import Question
from tests.graphs import run, snapshot


def answer(graph, text, **parameters):
    return list(Question.of(text, parameters).rows(graph))


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE (:Note)",
        "MATCH (note) DETACH DELETE note",
        "MATCH (note) CALL (note) { SET note.name = 'x' } IN TRANSACTIONS",
        "CREATE INDEX mine FOR (note:Note) ON (note.name)",
    ],
)
def test_a_query_cannot_write(graph, statement):
    run(graph, "CREATE (:Note {name: 'n'})")
    before = snapshot(graph)
    with pytest.raises(GraphError, match="read-only"):
        answer(graph, statement)
    assert snapshot(graph) == before


def test_every_kind_of_value_comes_out_as_json(graph):
    run(graph, "CREATE (:A {name: 'a', on: date('2020-01-02')})-[:TO {weight: 0.5}]->(:B {name: 'b'})")
    [row] = answer(graph, "MATCH path = (:A)-->() RETURN path, localdatetime('2020-01-02T03:04') AS at, 0.0 / 0 AS nan")
    assert json.loads(json.dumps(row, allow_nan=False)) == {
        "path": {
            "nodes": [
                {"labels": ["A"], "properties": {"name": "a", "on": "2020-01-02"}},
                {"labels": ["B"], "properties": {"name": "b"}},
            ],
            "relationships": [{"type": "TO", "start": "a", "end": "b", "properties": {"weight": 0.5}}],
        },
        "at": "2020-01-02T03:04:00",
        "nan": "nan",
    }


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("timelime", {}, "Try: timeline"),
        ("why", {"run": "r"}, r"needs --param patient="),
        ("timeline", {"patient": "p", "patinet": "p"}, "no parameter patinet"),
        ("patients", {"run": "r", "limit": "ten"}, "must be a whole number"),
        ("patients", {"run": "r"}, "kg writeback"),
    ],
)
def test_mistakes_with_saved_queries(graph, name, parameters, message):
    with pytest.raises(GraphError, match=message):
        answer(graph, name, **parameters)

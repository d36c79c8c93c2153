import json
from dataclasses import dataclass

import pytest

from cli.main import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Kg:
    def __init__(self, capsys):
        self._capsys = capsys

    def attempt(self, *arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *self._capsys.readouterr())

    def __call__(self, *arguments):
        outcome = self.attempt(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome.out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def query(self, text, **parameters):
        return self.json("query", text, *(f"--param={key}={value}" for key, value in parameters.items()))

    def error(self, *arguments):
        """The one message of a command that must fail."""
        outcome = self.attempt(*arguments)
        assert outcome.status != 0
        assert outcome.out == ""
        [message] = [line for line in outcome.err.splitlines() if line.startswith("Error")]
        return message


@pytest.fixture
def kg(capsys):
    return Kg(capsys)


@pytest.fixture
def loaded(kg, graph, tmp_path):
    """A generated cohort of 80, with its knowledge graph, maps and interactions."""
    from graphdb.demo import generate

    commands = ("records", "triples", "concept-map", "drug-map", "interactions")
    for command, source in zip(commands, generate(tmp_path, 80), strict=True):
        kg("load", command, source.path)

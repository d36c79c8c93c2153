"""Processes are really killed here, and writes really fail."""

import random
import time

import psutil
import pytest

from graphdb.connection import connect
from graphdb.demo import generate
from graphdb.home import Home
from graphdb.server.local import LocalServer
from tests.graphs import run, snapshot
from tests.processes import Command


def weights(name):
    return (Home.locate().folder("runs") / name / "weights.safetensors").read_bytes()


def checkpoint_time(name):
    file = Home.locate().folder("runs") / ".unfinished" / name / "checkpoint.safetensors"
    return file.stat().st_mtime_ns if file.exists() else None


def is_writing(graph):
    return bool(run(graph, "MATCH (run:Run {status: 'unfinished'}) RETURN run.name"))


def results_of(graph, name):
    """Those that a reader would take for whole."""
    return run(graph, """
        MATCH (:Run {name: $name, status: 'complete'})
        MATCH (visit)-[edge:PREDICTED {run: $name}]->(code)
        RETURN visit.id AS visit, edge.rank AS rank, code.code, edge.score ORDER BY visit, rank
    """, name=name)  # fmt: skip


@pytest.mark.usefixtures("loaded")
@pytest.mark.parametrize("model", ["har", "diffkg", "diffkg --task topn"])
def test_a_run_that_is_killed_twice_ends_with_the_weights_of_an_unbroken_one(kg, model):
    train, moments = ["train", *model.split(), "--epochs", 8, "--set", "patience=8"], random.Random(0)
    kg(*train, "--run", "whole")
    for _ in range(2):
        before, command = checkpoint_time("broken"), Command(*train, "--run", "broken", "--resume")
        command.wait_until(lambda before=before: checkpoint_time("broken") != before)
        time.sleep(moments.uniform(0, 0.05))
        assert command.kill()
        assert "There is no run" in kg.error("evaluate", "broken")
    assert "is unfinished" in kg.error(*train, "--run", "broken")
    assert "began with seed = 0" in kg.error(*train, "--run", "broken", "--resume", "--seed", 1)
    kg(*train, "--run", "broken", "--resume")
    assert weights("broken") == weights("whole")


@pytest.mark.usefixtures("loaded")
def test_writes_that_find_no_room_fail_clearly_and_lose_nothing(kg, tmp_path):
    train, out = ["train", "har", "--epochs", 1, "--run", "r"], tmp_path / "kept"
    status, errors = Command(*train, largest_file=20_000).outcome()
    assert (status, "Make room" in errors) == (1, True)
    assert kg.json("status")["runs"] == []
    kg(*train, "--resume")
    out.write_text("earlier")
    for command in (["scores", "r"], ["predict", "r", "--records", tmp_path / "generated.csv"]):
        status, errors = Command(*command, "--out", out, largest_file=2_000).outcome()
        assert (status, errors.startswith("Error")) == (1, True)
        assert out.read_text() == "earlier"


@pytest.mark.usefixtures("loaded")
def test_two_commands_at_once_get_two_runs_and_write_both_back(kg):
    train = "train", "lstm", "--epochs", 2
    assert [command.outcome()[0] for command in [Command(*train), Command(*train)]] == [0, 0]
    names = [one["name"] for one in kg.json("status")["runs"]]
    assert names == ["lstm-generated", "lstm-generated-2"]
    assert [command.outcome()[0] for command in [Command("writeback", name) for name in names]] == [0, 0]
    assert [one["written_back"] for one in kg.json("status")["runs"]] == ["complete"] * 2


@pytest.mark.usefixtures("loaded")
def test_a_killed_write_back_never_passes_for_whole(kg, graph):
    kg("train", "har", "--epochs", 1, "--run", "r")
    kg("writeback", "r")
    whole, results, moments = snapshot(graph), results_of(graph, "r"), random.Random(0)
    for _ in range(2):
        command = Command("writeback", "r")
        command.wait_until(lambda: is_writing(graph))
        time.sleep(moments.uniform(0, 0.4))
        command.kill()
        assert results_of(graph, "r") in (results, [])
        kg("writeback", "r")
        assert snapshot(graph) == whole


def test_the_graph_outlives_its_servers_death_and_comes_back_from_a_dump(kg, tmp_path):
    home, dump = Home.locate(), tmp_path / "graph.dump"
    server = LocalServer(home)
    try:
        kg("load", "records", generate(tmp_path, 80)[0].path)
        kg("train", "frequency", "--run", "r")
        kg("writeback", "r")
        with connect(home) as graph:
            results, command = results_of(graph, "r"), Command("writeback", "r")
            command.wait_until(lambda: is_writing(graph))
            psutil.Process(server.running().pid).kill()
        status, errors = command.outcome()
        assert (status, "Run the command again" in errors) == (1, True)
        with connect(home) as graph:
            assert results_of(graph, "r") == results != []
            before = snapshot(graph)
        kg("db", "dump", dump)
        assert dump.stat().st_mode & 0o077 == 0
        kg("writeback", "r", "--remove")
        assert "--replace" in kg.error("db", "restore", dump)
        kg("db", "restore", dump, "--replace")
        with connect(home) as graph:
            assert snapshot(graph) == before
        files = [file for file in home.folder("runs").rglob("*") if file.is_file()]
        assert not any(server.password.encode() in file.read_bytes() for file in files)
    finally:
        server.stop()

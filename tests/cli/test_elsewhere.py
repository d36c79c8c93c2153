"""Training away from the database, in several processes, and through a routing address."""

import json
import os
import socket

import pytest
import safetensors.torch
from torch.testing import assert_close

from graphdb.home import Home
from tests.processes import Command

pytestmark = pytest.mark.usefixtures("loaded")


def weights(name):
    return safetensors.torch.load_file(Home.locate().folder("runs") / name / "weights.safetensors")


def test_a_snapshot_trains_the_same_runs_with_no_database_and_they_write_back(kg, tmp_path, monkeypatch):
    folder = tmp_path / "snapshot"
    assert kg.json("export", folder)["patients"] == 80
    assert folder.stat().st_mode & 0o077 == 0
    for number, options in enumerate(["har --hops 2 --diagnosis-level ccs", "har --preset paper", "diffkg"]):
        train = "train", *options.split(), "--epochs", 1
        kg(*train, "--run", f"here{number}")
        with monkeypatch.context() as patch:
            patch.setenv("NEO4J_URI", "no address")
            kg(*train, "--run", f"away{number}", "--snapshot", folder)
        assert_close(weights(f"away{number}"), weights(f"here{number}"), atol=0, rtol=0)
        assert kg.json("writeback", f"away{number}")["written"]
    assert "Export again" in kg.error("train", "har", "--hops", 3, "--snapshot", folder)
    (folder / "codes.parquet").write_bytes((folder / "codes.parquet").read_bytes()[:-20])
    assert "Copy it again" in kg.error("train", "har", "--snapshot", folder)
    (folder / "snapshot.json").write_text(json.dumps({"format": 99}))
    assert "has format 99" in kg.error("train", "har", "--snapshot", folder)


def test_two_processes_learn_what_one_does(kg):
    train = "train", "har", "--preset", "paper", "--epochs", 2, "--set", "dropout=0", "--device", "cpu"
    alone = kg.json(*train, "--run", "alone")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    as_torchrun_sets = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
    members = [Command(*train, "--run", "team", RANK=rank, LOCAL_RANK=rank, **as_torchrun_sets) for rank in "01"]
    assert [member.outcome()[0] for member in members] == [0, 0]
    assert [one["name"] for one in kg.json("status")["runs"]] == ["alone", "team"]
    assert kg.json("evaluate", "team")["test"] == pytest.approx(alone["test"], abs=1e-3)
    assert_close(weights("team"), weights("alone"), atol=1e-3, rtol=0)


def test_a_routing_address(kg, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", os.environ["NEO4J_URI"].replace("bolt://", "neo4j://"))
    kg("train", "frequency", "--run", "r")
    kg("writeback", "r")
    assert len(kg.query("patients", run="r", limit=1000)) == 80

import ipaddress
import json
import os
import socket
from pathlib import Path

import neo4j
import psutil
import pytest
import requests
import yaml

from graphdb.errors import GraphError
from graphdb.home import Home
from graphdb.server import config, jars
from graphdb.server.local import LocalServer


def ask(server, statement):
    with neo4j.GraphDatabase.driver(server.running().uri, auth=("neo4j", server.password)) as driver:
        return [record.values() for record in driver.execute_query(statement).records]


def test_it_listens_on_loopback_only(local_server):
    endpoint = local_server.running()
    listening = [c.laddr for c in psutil.Process(endpoint.pid).net_connections() if c.status == psutil.CONN_LISTEN]
    assert {address.port for address in listening} == {endpoint.bolt_port, endpoint.http_port}
    assert all(ipaddress.ip_address(address.ip.removeprefix("::ffff:")).is_loopback for address in listening)


def test_it_reports_to_nobody(local_server):
    statement = "SHOW SETTINGS 'dbms.usage_report.enabled', 'client.allow_telemetry' YIELD value"
    assert ask(local_server, statement) == [["false"], ["false"]]


def test_the_password_is_in_one_private_file_and_nowhere_else(local_server):
    password = local_server.password
    assert local_server.password_file.stat().st_mode & 0o077 == 0
    assert password not in " ".join(psutil.Process(local_server.running().pid).cmdline())
    logs = list(local_server.folder.rglob("*.log"))
    assert logs
    assert not any(password.encode() in log.read_bytes() for log in logs)


def test_browser_and_graph_data_science_are_there(local_server):
    with requests.Session() as session:
        session.trust_env = False
        page = session.get(local_server.running().browser_url, timeout=30)
    assert "Neo4j Browser" in page.text
    assert "connect-src 'self' ws://127.0.0.1" in page.headers["Content-Security-Policy"]
    assert ask(local_server, "RETURN gds.similarity.jaccard([1, 2], [2, 3, 4])") == [[0.25]]


def test_a_second_home_gets_its_own_server(local_server, monkeypatch):
    # As if both homes had found the same port free, and the other had been quicker.
    taken, free_port = [local_server.running().bolt_port], config.free_port
    monkeypatch.setattr(config, "free_port", lambda usual: taken.pop() if taken else free_port(usual))
    server = LocalServer(Home.locate())
    try:
        server.start()
        assert server.running().uri != local_server.running().uri
        assert server.password != local_server.password
        assert server.stop()
        assert server.running() is None
    finally:
        server.stop()


def test_a_recorded_process_id_that_now_belongs_to_something_else_is_left_alone():
    server = LocalServer(Home.locate())
    (server.folder / "endpoint.json").write_text(json.dumps({"pid": os.getpid(), "bolt_port": 1, "http_port": 2}))
    assert not server.stop()


def test_a_busy_port_is_passed_over():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert config.free_port(busy.getsockname()[1]) != busy.getsockname()[1]


def test_the_user_can_give_the_server_more_memory(monkeypatch):
    monkeypatch.setenv("KG_SERVER_GIB", "12")
    assert "-Xmx12288m" in config.java_options()
    monkeypatch.setenv("KG_SERVER_GIB", "12g")
    with pytest.raises(GraphError, match="whole number"):
        config.java_options()


@pytest.fixture
def compose():
    return yaml.safe_load((Path(__file__).parents[3] / "docker-compose.yml").read_text())["services"]["neo4j"]


def test_compose_runs_the_same_version_on_loopback_without_a_default_password(compose):
    [version] = [jar.coordinates.split(":")[2] for jar in jars.pinned_jars() if ":neo4j-kernel:" in jar.coordinates]
    assert compose["image"] == f"neo4j:{version}-community"
    assert all(port.startswith("127.0.0.1:") for port in compose["ports"])
    assert compose["environment"]["NEO4J_AUTH"].startswith("neo4j/${NEO4J_PASSWORD:?")


def test_every_setting_in_compose_is_one_that_this_version_knows(compose, local_server):
    names = [name.removeprefix("NEO4J_") for name in compose["environment"] if not name.isupper()]
    known = {name for [name] in ask(local_server, "SHOW SETTINGS YIELD name")}
    assert {name.replace("_", ".").replace("..", "_") for name in names} <= known

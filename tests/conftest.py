"""One real Neo4j for the whole test run. Each test gets it empty, and a home of its own."""

import os
import secrets
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, settings

from graphdb.connection import connect
from graphdb.home import Home
from graphdb.server.local import LocalServer
from tests.graphs import wipe

ROOT = Path(__file__).parent.parent

# Two workers share the cores. Threads that wait for each other, and Java's optimising compiler, would only slow them.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["JDK_JAVA_OPTIONS"] = "-XX:TieredStopAtLevel=1"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--docker", action="store_true", help="use a Neo4j container in place of the managed server")


@pytest.fixture(autouse=True)
def _away_from_the_users_data(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KG_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def local_server(tmp_path_factory):
    server = LocalServer(Home(tmp_path_factory.mktemp("server")))
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="session")
def account(request):
    """The server's URI and password."""
    if not request.config.getoption("--docker"):
        server = request.getfixturevalue("local_server")
        yield server.running().uri, server.password
        return
    from docker.errors import DockerException
    from testcontainers.community.neo4j import Neo4jContainer

    image = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["neo4j"]["image"]
    try:
        container = Neo4jContainer(image, password=secrets.token_hex(16))
    except DockerException as error:
        pytest.exit(f"--docker needs a Docker engine: {error}", returncode=2)
    with container:
        yield container.get_connection_url(), container.password


@pytest.fixture
def graph(account, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", account[0])
    monkeypatch.setenv("NEO4J_PASSWORD", account[1])
    with connect(Home.locate()) as graph:
        try:
            yield graph
        finally:
            wipe(graph)


@pytest.fixture
def file(tmp_path):
    """Write a file, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder

import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from graphdb.errors import GraphError
from graphdb.server.jars import Jar, install

JAR = Jar("lib", "org.example:thing:1.0", hashlib.sha256(b"genuine").hexdigest())


@pytest.fixture
def publish(file, tmp_path, monkeypatch):
    """Put content on a mirror of our own."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")) as mirror:
        Thread(target=mirror.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("KG_MAVEN_MIRROR", f"http://127.0.0.1:{mirror.server_port}")
        monkeypatch.setenv("KG_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield partial(file, f"mirror/{JAR.repository_path}")
        mirror.shutdown()


def test_a_jar_is_fetched_once_and_again_only_if_damaged(publish):
    published = publish(b"genuine")
    installed = JAR.path(install([JAR]))
    installed.write_bytes(b"genu")
    install([JAR])
    published.unlink()
    assert JAR.path(install([JAR])).read_bytes() == b"genuine"


def test_an_altered_jar_is_never_kept(publish, tmp_path):
    publish(b"altered")
    with pytest.raises(GraphError, match="does not match its SHA-256"):
        install([JAR])
    assert list(tmp_path.glob("cache/**/*.jar")) == []


def test_a_failed_download_names_the_jar_and_the_remedies(publish):
    with pytest.raises(GraphError, match=r"org\.example:thing:1\.0: HTTP 404.*KG_MAVEN_MIRROR.*NEO4J_URI"):
        install([JAR])

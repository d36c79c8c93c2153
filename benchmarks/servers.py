"""A Neo4j for one benchmark."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from graphdb.home import Home
from graphdb.server.local import LocalServer


@contextmanager
def scratch_home(keep: Path | None = None) -> Iterator[Home]:
    """A home that `kg` commands use too. Its server is stopped at the end, and it is deleted unless `keep` names it."""
    with TemporaryDirectory() as folder:
        os.environ.update(KG_HOME=str(keep or folder), NEO4J_URI="")
        home = Home.locate()
        try:
            yield home
        finally:
            LocalServer(home).stop()

from types import SimpleNamespace

import pytest

from graphdb.sources.stage import open_stage
from graphdb.writers import TABLES


@pytest.fixture
def read():
    """A source's cleaned tables as sorted lists of tuples, with its `files`, `notes` and `rejected` lines."""

    def read(source):
        with open_stage() as stage:
            source.read(stage)
            tables = {name: stage.db.execute(f"FROM {name} ORDER BY ALL").fetchall() for name in TABLES[source.kind]}
            rejected = stage.db.execute("SELECT line, reason FROM rejected ORDER BY ALL").fetchall()
            return SimpleNamespace(
                **tables, tables=tables, files=stage.summaries(), notes=stage.notes, rejected=rejected
            )

    return read

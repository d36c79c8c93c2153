"""Steps that the writers of codes and of concepts share."""

import pyarrow as pa

from graphdb.bulk import BulkWriter
from graphdb.sources.stage import Stage


def remember(stage: Stage, table: str, keys: pa.Table, elements: pa.Array) -> None:
    stage.db.register(table, keys.append_column("element", elements))


def claim(bulk: BulkWriter, load: str, nodes: pa.Table, elements: pa.Array) -> None:
    claims = pa.table({"element": elements, "name": nodes["name"].fill_null(""), "generic": nodes["generic"]})
    for batch in bulk.batches("Naming nodes", claims):
        bulk.graph.write("load/claim", load=load, **batch.to_pydict())

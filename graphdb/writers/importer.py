"""Write SemMedDB with Neo4j's offline importer, which is several times as fast as transactions.

It builds a whole database and cannot add to one, so it serves only where the local server's graph is empty. The new
graph is built beside that one and takes its place at a restart. It is the same as `write_knowledge` would make.
"""

from pathlib import Path

import pyarrow as pa

from graphdb.bulk import BulkWriter
from graphdb.catalog import Load
from graphdb.connection import Graph
from graphdb.progress import Progress
from graphdb.sources.stage import Stage
from graphdb.writers.knowledge import ranked

FEWEST_EDGES = 500_000
"""Fewer do not repay a restart."""
_COMMAND = (
    "database", "import", "full", "neo4j", "--id-type=integer", "--array-delimiter=U+001F",
    "--max-off-heap-memory=500m", "--high-parallel-io=off",
    "--nodes=Concept:_Medkg=concepts.csv", r"--nodes=Shortlist:_Medkg=shortlists.csv,shortlists-\d+\.csv",
    "--nodes=Load:_Medkg=load.csv", "--relationships=edges.csv",
)  # fmt: skip
_IS_AWKWARD = "(name IS NULL OR contains(name, chr(31)))"
"""The importer's lists can hold neither an empty text nor their own separator. `finish` mends those names."""


def import_if_vacant(graph: Graph, stage: Stage, load: Load, progress: Progress) -> None:
    """Leaves the load unfinished, with its digest as `imported`. Where the importer cannot serve, does nothing."""
    if load.kind != "knowledge" or load.counts["edges"] < FEWEST_EDGES or not load.name.isprintable():
        return
    if stage.value("SELECT bool_or(len(pmids) = 0) FROM numbered_edges"):  # it would leave out an empty list
        return
    with graph.sole_writer(progress):
        if not (graph.local and _is_vacant(graph)):
            return
        with graph.local.workplace() as folder:
            _export(stage, load, folder, progress)
            progress("Importing", 0, None)
            graph.local.admin(folder, *_COMMAND)
            if not _is_vacant(graph):  # the lock keeps out medkg, but not the user
                return
            graph.local.replace_graph(folder / "data")
    graph.restart(progress)


def finish(bulk: BulkWriter, stage: Stage, name: str) -> None:
    awkward = stage.table(f"SELECT id, coalesce(name, '') AS name FROM concepts WHERE {_IS_AWKWARD}")
    for batch in bulk.batches("Naming nodes", awkward):
        bulk.graph.write("load/rename_claims", load=name, **batch.to_pydict())


def _is_vacant(graph: Graph) -> bool:
    return graph.read("load/vacant")[0]["vacant"] and not graph.read("load/foreign_indexes")[0]["indexes"]


def _export(stage: Stage, load: Load, folder: Path, progress: Progress) -> None:
    def save(file: str, sql: str, *, header: bool = True) -> None:
        stage.db.sql(sql).write_csv(str(folder / file), header=header)

    stage.db.register("load", pa.table({"source": [load.name], "kind": [load.kind], "imported": [load.digest]}))
    save("load.csv", "SELECT source AS name, kind, imported FROM load")
    save("concepts.csv", f"""
        SELECT number AS ":ID", id, coalesce(name, id) AS name, source AS "loads:string[]",
            if({_IS_AWKWARD}, '?', name) AS "names:string[]", if(generic, source, NULL) AS "generic_in:string[]"
        FROM numbered, load
    """)  # fmt: skip
    (folder / "shortlists.csv").write_text("concept,name,edges,whole:boolean,source\n", encoding="utf-8")
    for part, table in enumerate(ranked(stage, progress)):
        stage.db.register("shortlists", table)
        save(f"shortlists-{part}.csv", "SELECT shortlists.*, source FROM shortlists, load", header=False)
    progress("Listing the edges", 0, None)
    sentence = ", sentence" * ("sentence" in stage.db.table("numbered_edges").columns)
    save("edges.csv", f"""
        SELECT subject AS ":START_ID", object AS ":END_ID", names.predicate AS ":TYPE", source,
            evidence AS "evidence:long", array_to_string(pmids, chr(31)) AS "pmids:string[]"{sentence}
        FROM numbered_edges JOIN predicate_numbers names ON numbered_edges.predicate = number, load
    """)  # fmt: skip

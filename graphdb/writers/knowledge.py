"""Put staged concepts and edges into the graph."""

from graphdb.bulk import BulkWriter
from graphdb.sources.stage import Stage
from graphdb.writers.nodes import claim, remember


def write_knowledge(bulk: BulkWriter, stage: Stage, name: str) -> None:
    concepts = stage.table("FROM concepts ORDER BY id")
    elements = bulk.elements("Writing Concept nodes", "load/merge_concepts", concepts.select(["id"]))
    claim(bulk, name, concepts, elements)
    remember(stage, "concept_nodes", concepts, elements)
    for predicate in stage.table("SELECT DISTINCT predicate FROM edges ORDER BY 1")["predicate"].to_pylist():
        bulk.create_edges(predicate, stage.table("""
            SELECT subjects.element AS start, objects.element AS "end", evidence, pmids
            FROM edges
            JOIN concept_nodes subjects ON subject = subjects.id
            JOIN concept_nodes objects ON object = objects.id
            WHERE predicate = ? ORDER BY subject, object
        """, predicate), source=name)  # fmt: skip

"""Put each kind of staged source into the graph."""

import pyarrow as pa

from graphdb.bulk import BulkWriter
from graphdb.schema import RECORD_TYPES
from graphdb.sources.stage import Stage


def write_cohort(bulk: BulkWriter, stage: Stage, name: str) -> None:
    patients = stage.table("SELECT id, id AS name, sex FROM patients ORDER BY id")
    _remember(stage, "patient_nodes", patients, bulk.create_nodes("Patient", patients, cohort=name))
    visits = stage.table("SELECT id, id AS name, number, time, age FROM visits ORDER BY patient, number")
    _remember(stage, "new_visits", visits.select(["id"]), bulk.create_nodes("Visit", visits, cohort=name))
    stage.db.execute("CREATE TABLE visit_nodes AS FROM visits JOIN new_visits USING (id) ORDER BY patient, number")
    bulk.create_edges("HAS_VISIT", stage.table("""
        SELECT patient_nodes.element AS start, visit_nodes.element AS "end"
        FROM visit_nodes JOIN patient_nodes ON patient = patient_nodes.id ORDER BY patient, number
    """))  # fmt: skip
    bulk.create_edges("NEXT", stage.table("""
        SELECT lag(element) OVER (PARTITION BY patient ORDER BY number) AS start, element AS "end"
        FROM visit_nodes QUALIFY start IS NOT NULL ORDER BY patient, number
    """))  # fmt: skip
    for kind, edge_type in RECORD_TYPES.items():
        codes = stage.table("SELECT system, code, name, false AS generic FROM codes WHERE kind = ? ORDER BY ALL", kind)
        keys = codes.select(["system", "code"])
        elements = bulk.elements("Writing Code nodes", "load/merge_codes", keys, kind=kind, label=kind.title())
        _claim(bulk, name, codes, elements)
        _remember(stage, "code_nodes", keys, elements)
        bulk.create_edges(edge_type, stage.table("""
            SELECT visit_nodes.element AS start, code_nodes.element AS "end"
            FROM records JOIN visit_nodes ON visit = id JOIN code_nodes USING (system, code)
            WHERE kind = ? ORDER BY patient, number, system, code
        """, kind))  # fmt: skip


def write_knowledge(bulk: BulkWriter, stage: Stage, name: str) -> None:
    concepts = stage.table("FROM concepts ORDER BY id")
    elements = bulk.elements("Writing Concept nodes", "load/merge_concepts", concepts.select(["id"]))
    _claim(bulk, name, concepts, elements)
    _remember(stage, "concept_nodes", concepts, elements)
    for predicate in stage.table("SELECT DISTINCT predicate FROM edges ORDER BY 1")["predicate"].to_pylist():
        bulk.create_edges(predicate, stage.table("""
            SELECT subjects.element AS start, objects.element AS "end", evidence, pmids
            FROM edges
            JOIN concept_nodes subjects ON subject = subjects.id
            JOIN concept_nodes objects ON object = objects.id
            WHERE predicate = ? ORDER BY subject, object
        """, predicate), source=name)  # fmt: skip


def write_map(bulk: BulkWriter, stage: Stage, name: str) -> None:
    bulk.create_nodes("MapRow", stage.table("SELECT *, code || ' = ' || cui AS name FROM links"), source=name)


def _remember(stage: Stage, table: str, keys: pa.Table, elements: pa.Array) -> None:
    stage.db.register(table, keys.append_column("element", elements))


def _claim(bulk: BulkWriter, load: str, nodes: pa.Table, elements: pa.Array) -> None:
    claims = pa.table({"element": elements, "name": nodes["name"].fill_null(""), "generic": nodes["generic"]})
    for batch in bulk.batches("Naming nodes", claims):
        bulk.graph.write("load/claim", load=load, **batch.to_pydict())

"""Put staged patients into the graph."""

from graphdb.bulk import BulkWriter
from graphdb.schema import RECORD_TYPES
from graphdb.sources.stage import Stage
from graphdb.writers.nodes import claim, remember

ANNEX_TABLES = ("aliases", "interactions")
"""What a cohort's files say of its drugs. They may be empty, and can be rewritten while the visits stay."""


def write_cohort(bulk: BulkWriter, stage: Stage, name: str) -> None:
    patients = stage.table("SELECT id, id AS name, sex FROM patients ORDER BY id")
    remember(stage, "patient_nodes", patients, bulk.create_nodes("Patient", patients, cohort=name))
    visits = stage.table("SELECT id, id AS name, number, time, age FROM visits ORDER BY patient, number")
    remember(stage, "new_visits", visits.select(["id"]), bulk.create_nodes("Visit", visits, cohort=name))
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
        claim(bulk, name, codes, elements)
        remember(stage, "code_nodes", keys, elements)
        bulk.create_edges(edge_type, stage.table("""
            SELECT visit_nodes.element AS start, code_nodes.element AS "end"
            FROM records JOIN visit_nodes ON visit = id JOIN code_nodes USING (system, code)
            WHERE kind = ? ORDER BY patient, number, system, code
        """, kind))  # fmt: skip
    write_annex(bulk, stage, name)


def write_annex(bulk: BulkWriter, stage: Stage, name: str) -> None:
    aliases = stage.table("SELECT *, code || ' = ' || alias_system || ' ' || alias_code AS name FROM aliases")
    bulk.create_nodes("DrugAlias", aliases, source=name)

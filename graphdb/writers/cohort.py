"""Put staged patients into the graph."""

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.bulk import BulkWriter
from graphdb.schema import RECORD_TYPES
from graphdb.sources.stage import Stage
from graphdb.writers.maps import write_interactions
from graphdb.writers.nodes import claim, remember

ANNEX_TABLES = ("aliases", "interactions", "deaths")
"""What a cohort's files say of its drugs and deaths. They may be empty, and can be rewritten while the visits stay."""


def write_cohort(bulk: BulkWriter, stage: Stage, name: str) -> None:
    visits = _write_visits(bulk, stage, name)
    for kind, edge_type in RECORD_TYPES.items():
        codes = _write_codes(bulk, stage, name, kind)
        # Places sort in a fraction of the time and memory that element ids take.
        pairs = stage.table("""
            SELECT visit_nodes.place AS visit, code_nodes.place AS code
            FROM records JOIN visit_nodes ON records.visit = id JOIN code_nodes USING (kind, system, code) ORDER BY ALL
        """)
        bulk.create_edges(edge_type, pa.table({"start": visits.take(pairs["visit"]), "end": codes.take(pairs["code"])}))
    write_annex(bulk, stage, name)


def write_annex(bulk: BulkWriter, stage: Stage, name: str) -> None:
    aliases = stage.table("SELECT *, code || ' = ' || alias_system || ' ' || alias_code AS name FROM aliases")
    bulk.create_nodes("DrugAlias", aliases, source=name)
    write_interactions(bulk, stage, name)
    deaths = stage.table("FROM deaths")
    if pa.types.is_timestamp(deaths["time"].type):
        deaths = pa.table({"patient": deaths["patient"], "time": pc.strftime(deaths["time"])})
    for batch in bulk.batches("Writing deaths", deaths):
        bulk.graph.write("load/set_deaths", cohort=name, **batch.to_pydict())


def _write_visits(bulk: BulkWriter, stage: Stage, name: str) -> pa.Array:
    """Write patients and visits. Returns the visits' element ids, to which `visit_nodes.place` points."""
    patients = stage.table("SELECT id, id AS name, sex FROM patients ORDER BY id")
    remember(stage, "patient_nodes", patients, bulk.create_nodes("Patient", patients, cohort=name))
    visits = stage.table("SELECT id, id AS name, number, time, age, patient FROM visits ORDER BY patient, number")
    elements = bulk.create_nodes("Visit", visits.drop_columns("patient"), cohort=name)
    remember(stage, "visit_nodes", _placed(visits), elements)
    bulk.create_edges("HAS_VISIT", stage.table("""
        SELECT patient_nodes.element AS start, visit_nodes.element AS "end"
        FROM visit_nodes JOIN patient_nodes ON patient = patient_nodes.id ORDER BY place
    """))  # fmt: skip
    bulk.create_edges("NEXT", stage.table("""
        SELECT lag(element) OVER (ORDER BY place) AS start, element AS "end"
        FROM visit_nodes QUALIFY number > 1 ORDER BY place
    """))  # fmt: skip
    return elements


def _write_codes(bulk: BulkWriter, stage: Stage, name: str, kind: str) -> pa.Array:
    """Write the codes of one kind. Returns their element ids, to which `code_nodes.place` points."""
    codes = stage.table("SELECT *, false AS generic FROM codes WHERE kind = ? ORDER BY ALL", kind)
    keys = codes.select(["system", "code"])
    elements = bulk.elements("Writing Code nodes", "load/merge_codes", keys, kind=kind, label=kind.title())
    claim(bulk, name, codes, elements)
    stage.db.register("code_nodes", _placed(codes))
    return elements


def _placed(table: pa.Table) -> pa.Table:
    return table.append_column("place", pa.arange(0, len(table)))

"""The steps that every reader of knowledge ends with."""

import pyarrow as pa

from graphdb.errors import GraphError
from graphdb.schema import OWN_TYPES
from graphdb.sources.stage import Stage

MOST_PREDICATES = 5_000
"""Neo4j allows 65,000 relationship types and never forgets one."""

_SEMMED_UPPER = """ADMINISTERED_TO AFFECTS ASSOCIATED_WITH AUGMENTS CAUSES COEXISTS_WITH COMPLICATES CONVERTS_TO
    DIAGNOSES DISRUPTS INHIBITS INTERACTS_WITH ISA LOCATION_OF MANIFESTATION_OF MEASUREMENT_OF MEASURES METHOD_OF
    OCCURS_IN PART_OF PRECEDES PREDISPOSES PREVENTS PROCESS_OF PRODUCES STIMULATES TREATS USES"""
_SEMMED_LOWER = "compared_with different_from different_than higher_from higher_than lower_than same_as than_as"
_SPELLING = {
    (prefix + predicate).upper(): prefix + predicate
    for predicate in f"{_SEMMED_UPPER} {_SEMMED_LOWER}".split()
    for prefix in ("", "NEG_")
} | {name: f"SOURCE_{name}" for name in OWN_TYPES}


def name_predicates(stage: Stage, table: str) -> None:
    """Give SemMedDB's predicates their usual case, and keep all of them off our own relationship types."""
    stage.reject(table, r"regexp_matches(predicate, '[\x00-\x1f]') OR length(predicate) > 200", "unusable predicate")
    given = stage.table(f"SELECT DISTINCT predicate FROM {table} ORDER BY 1")["predicate"].to_pylist()
    if len(given) > MOST_PREDICATES:
        raise GraphError(
            f"{stage.path(table)} has {len(given):,} different predicates; the limit is {MOST_PREDICATES:,}. "
            "Check that the header names its columns in the right order."
        )
    renamed = {name: usual for name in given if (usual := _SPELLING.get(name.upper(), name)) != name}
    stage.notes += [
        f"The predicate {name} is stored as {usual}, since medkg uses that name itself."
        for name, usual in renamed.items()
        if name.upper() in OWN_TYPES
    ]
    if renamed:
        stage.db.register("renamed", pa.table({"name": list(renamed), "usual": list(renamed.values())}))
        stage.db.execute(f"UPDATE {table} SET predicate = usual FROM renamed WHERE predicate = name")


def collect_concepts(stage: Stage, triples: str) -> None:
    """Make `concepts` from a table with each end's id, `_name` and `_generic`. A concept takes its commonest name."""
    ends = " UNION ALL ".join(
        f"SELECT {end} AS id, {end}_name AS name, {end}_generic AS generic FROM {triples}"
        for end in ("subject", "object")
    )
    stage.db.execute(f"""
        CREATE TABLE concepts AS
        SELECT id, first(name ORDER BY name IS NULL, uses DESC, name) AS name, bool_or(generic) AS generic
        FROM (SELECT id, name, count(*) AS uses, bool_or(generic) AS generic FROM ({ends}) GROUP BY ALL)
        GROUP BY id
    """)

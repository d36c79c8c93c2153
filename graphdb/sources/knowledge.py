"""What the readers of knowledge share: predicates' names, filters, and the tables that they leave.

Millions of edges are kept as numbers. `concept_numbers(number, id)` and `predicate_numbers(number, predicate)` count
in order of text, `numbered_edges` refers to them, and `edges` is a view that spells it out. `numbered` is
`concepts` with their numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from graphdb.errors import GraphError
from graphdb.schema import OWN_TYPES
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout

MOST_PREDICATES = 5_000
"""Neo4j allows 65,000 relationship types and never forgets one."""
UNUSABLE_PREDICATE = r"regexp_matches(predicate, '[\x00-\x1f]') OR length(predicate) > 200"

_SEMMED_UPPER = """ADMINISTERED_TO AFFECTS ASSOCIATED_WITH AUGMENTS CAUSES COEXISTS_WITH COMPLICATES CONVERTS_TO
    DIAGNOSES DISRUPTS INHIBITS INTERACTS_WITH ISA LOCATION_OF MANIFESTATION_OF MEASUREMENT_OF MEASURES METHOD_OF
    OCCURS_IN PART_OF PRECEDES PREDISPOSES PREVENTS PROCESS_OF PRODUCES STIMULATES TREATS USES"""
_SEMMED_LOWER = "compared_with different_from different_than higher_from higher_than lower_than same_as than_as"
_SPELLING = {
    (prefix + predicate).upper(): prefix + predicate
    for predicate in f"{_SEMMED_UPPER} {_SEMMED_LOWER}".split()
    for prefix in ("", "NEG_")
} | {name: f"SOURCE_{name}" for name in OWN_TYPES}
_GENERIC_LAYOUT = Layout(("cui",), without_header=("concept_id", "cui", "preferred_name"), escape="\\")


@dataclass(frozen=True)
class Knowledge(Source):
    kind = "knowledge"
    predicates: Sequence[str] = ()
    """Keep only these, in any letter case. None at all means every one."""
    min_evidence: int = 1
    generic_concepts: Path | None = None
    """NLM's GENERIC_CONCEPT table, or any with a column `cui`."""

    def _begin(self, stage: Stage) -> None:
        # What is larger spills to disk. Each thread needs its share of the limit, so they are few.
        stage.db.execute("""
            SET memory_limit = '2GB';
            SET threads = least(current_setting('threads'), 4);
            CREATE TABLE numbered_edges (
                predicate SMALLINT, subject INTEGER, object INTEGER, evidence BIGINT, pmids BIGINT[]
            )
        """)
        if self.generic_concepts is None:
            stage.db.execute("CREATE TABLE generic (cui VARCHAR)")
            return
        stage.read("generic", self.generic_concepts, _GENERIC_LAYOUT)
        stage.reject_empty("generic", "cui")
        stage.reject("generic", r"NOT regexp_full_match(cui, '(?i)C\d{7}')", "not a CUI", "cui")
        stage.refuse_if_mostly_wrong("generic")

    def _number_predicates(self, stage: Stage, table: str) -> None:
        """Make `spellings(given, number)` for the wanted predicates of a table.

        SemMedDB's predicates take their usual case, and all are kept off our own relationship types.
        """
        given = stage.table(f"SELECT DISTINCT predicate FROM {table} ORDER BY 1")["predicate"].to_pylist()
        if len(given) > MOST_PREDICATES:
            raise GraphError(
                f"{self.path} has {len(given):,} different predicates; the limit is {MOST_PREDICATES:,}. "
                "Check that the header names its columns in the right order."
            )
        wanted = chosen(self.path, "--predicate", self.predicates, given)
        usual = [_SPELLING.get(name.upper(), name) for name in wanted]
        stage.notes += [
            f"The predicate {name} is stored as {stored}, since medkg uses that name itself."
            for name, stored in zip(wanted, usual, strict=True)
            if name.upper() in OWN_TYPES
        ]
        texts = pa.schema({"given": pa.string(), "predicate": pa.string()})
        stage.db.register("usual", pa.table([wanted, usual], schema=texts))
        stage.db.execute(f"""
            CREATE TABLE predicate_numbers AS {_numbered("predicate", "usual")};
            CREATE TABLE spellings AS SELECT given, number FROM usual JOIN predicate_numbers USING (predicate);
        """)

    def _number_concepts(self, stage: Stage, table: str) -> None:
        stage.db.execute(f"CREATE TABLE concept_numbers AS {_numbered('id', table)}")

    def _finish(self, stage: Stage, mentions: str, *, rows_left_out: int) -> None:
        """`mentions` is a table of id, name, generic and uses. A concept takes its commonest name."""
        if rows_left_out:
            stage.notes.append(f"The filters left out {rows_left_out:,} rows.")
        # The default filters nothing, not even a triple that is given an evidence of 0.
        if self.min_evidence > 1:
            weak = stage.value(f"DELETE FROM numbered_edges WHERE evidence < {self.min_evidence:d}")
            stage.notes.append(f"--min-evidence left out {weak:,} triples.")
            rows_left_out += weak
        if rows_left_out and not stage.value("SELECT count(*) FROM numbered_edges"):
            raise GraphError(f"No triple of {self.path} passes the filters, so nothing was loaded. Loosen them.")
        stage.db.execute(f"""
            CREATE TABLE concepts AS
            SELECT id, first(name ORDER BY name IS NULL, uses DESC, name) AS name,
                bool_or(generic) OR id IN (SELECT upper(cui) FROM generic) AS generic
            FROM (SELECT id, name, sum(uses) AS uses, bool_or(generic) AS generic FROM {mentions} GROUP BY ALL)
            JOIN concept_numbers USING (id)
            WHERE number IN (SELECT subject FROM numbered_edges UNION SELECT object FROM numbered_edges)
            GROUP BY id;

            CREATE TABLE numbered AS FROM concepts JOIN concept_numbers USING (id);

            CREATE VIEW edges AS
            SELECT subjects.id AS subject, predicates.predicate, objects.id AS object,
                edge.* EXCLUDE (predicate, subject, object) REPLACE (pmids::VARCHAR[] AS pmids)
            FROM numbered_edges edge
            JOIN predicate_numbers predicates ON edge.predicate = predicates.number
            JOIN concept_numbers subjects ON edge.subject = subjects.number
            JOIN concept_numbers objects ON edge.object = objects.number;
        """)


def chosen(path: Path, option: str, wanted: Sequence[str], present: Sequence[str]) -> list[str]:
    """Those of a file's values that an option asks for. One that the file lacks is likelier a slip than a wish."""
    known = {value.lower() for value in present}
    if unknown := [value for value in wanted if value.lower() not in known]:
        raise GraphError(f"{option} {unknown[0]}: {path} has none such. It has: {', '.join(present[:150])}.")
    asked = {value.lower() for value in wanted} or known
    return [value for value in present if value.lower() in asked]


def _numbered(column: str, table: str) -> str:
    distinct = f"SELECT DISTINCT {column} FROM {table}"
    return f"SELECT (row_number() OVER (ORDER BY {column}) - 1)::INTEGER AS number, {column} FROM ({distinct})"

"""SemMedDB's PREDICATION table, as NLM ships it or re-exported with a header.

Its 130 million rows repeat under a million different subjects and objects, called ends here. So the rows are spooled
to disk as numbers, and the text is cleaned once for each end.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from graphdb.errors import GraphError
from graphdb.sources.codebook import Codebook
from graphdb.sources.evidence import tally_evidence
from graphdb.sources.knowledge import UNUSABLE_PREDICATE, Knowledge, chosen
from graphdb.sources.papers import add_sentences, list_papers_until
from graphdb.sources.stage import Stage, no_data
from graphdb.sources.tables import Layout

MOST_ENDS = 5_000_000
_LAYOUT = Layout(
    required=("pmid", "predicate", "subject_cui", "object_cui"),
    optional=("subject_name", "subject_novelty", "object_name", "object_novelty"),
    without_header=(
        "predication_id", "sentence_id", "pmid", "predicate",
        "subject_cui", "subject_name", "subject_semtype", "subject_novelty",
        "object_cui", "object_name", "object_semtype", "object_novelty",
    ),
    escape="\\",
)  # fmt: skip
_NUMBERS = {"line": pa.int64(), "pmid": pa.int64()} | dict.fromkeys(("predicate", "subject", "object"), pa.int32())
_SPOOL = pa.schema(_NUMBERS | {"odd_pmid": pa.string(), "sentence_id": pa.string()})
_PREDICATE = "[A-Za-z_]+"
_IDS = r"(?i)(C\d{7}|\d+)(\|(C\d{7}|\d+))*"

# `C1414968|2597` is a concept and its gene, and counts as the concept; `4914|7170` is two genes, and counts as both.
_CONCEPTS_OF_A_CELL = """
    CREATE MACRO concepts_in(ids, names) AS list_filter(
        list_transform(string_split(upper(ids), '|'), lambda id, place: {
            'id': if(starts_with(id, 'C'), id, 'entrez:' || id),
            'name': nullif(string_split(names, '|')[place], '')
        }),
        lambda concept: starts_with(concept.id, 'C') OR NOT contains(upper(ids), 'C')
    )
"""


@dataclass(frozen=True)
class SemMed(Knowledge):
    semtypes: Sequence[str] = ()
    """Keep only predications whose subject and object both have one of these semantic types."""
    citations: Path | None = None
    until: int | None = None
    """Keep only predications from papers that `citations` dates to this year or before."""
    sentences: Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.citations is None) != (self.until is None):
            raise GraphError("--until YEAR and --citations FILE go together. Give both or neither.")
        for file in filter(None, [self.citations, self.sentences]):
            if not file.is_file():
                raise GraphError(f"{file} does not exist. Check the path.")

    def read(self, stage: Stage) -> None:
        self._begin(stage)
        if self.citations and self.until:
            list_papers_until(stage, self.citations, self.until)
        rows = self._spool(stage)
        stage.progress("Checking the rows", 0, None)
        sound_rows = rows - _reject_unsound(stage, rows)
        self._number_predicates(stage, "sound_predicates")
        self._find_concepts(stage)
        stage.db.execute(f"""
            CREATE VIEW wanted AS
            SELECT pmid, sentence_id, spellings.number AS predicate, subject, object
            FROM spool
            JOIN sound_predicates ON spool.predicate = sound_predicates.number
            JOIN spellings ON sound_predicates.predicate = spellings.given
            WHERE {"pmid IN (FROM early)" if self.until else "pmid IS NOT NULL"};

            CREATE VIEW predications AS
            SELECT pmid, sentence_id, predicate, s.concept AS subject, o.concept AS object,
                s.mention AS one, o.mention AS other
            FROM wanted JOIN mentioned s ON subject = s.end JOIN mentioned o ON object = o.end;

            CREATE TABLE mentions AS
            SELECT id, name, generic, uses FROM mentioned JOIN (
                SELECT coalesce(one, other) AS mention, count(*) AS uses
                FROM predications GROUP BY GROUPING SETS (one, other)
            ) USING (mention);
        """)
        tally_evidence(stage, "predications")
        if self.sentences:
            add_sentences(stage, self.sentences, "predications")
        self._finish(stage, "mentions", rows_left_out=self._left_out(stage, sound_rows))
        if self.generic_concepts is None and not stage.value("SELECT count(novelty) FROM ends"):
            stage.notes.append("The file gives no novelty, so no concept is marked generic. --generic can list them.")

    def _spool(self, stage: Stage) -> int:
        """Make `spool` with a row for each of the file's, and `predicates` and `ends`, whose numbers it holds."""
        predicates, ends = Codebook("predicate"), Codebook("cui", "name", "novelty", "semtype")
        file, rows = stage.folder / "spool.parquet", 0
        more = ["subject_semtype", "object_semtype"] * bool(self.semtypes) + ["sentence_id"] * bool(self.sentences)
        packed = dict.fromkeys(_NUMBERS, "DELTA_BINARY_PACKED")
        with pyarrow.parquet.ParquetWriter(
            file, _SPOOL, use_dictionary=False, compression="none", write_statistics=False, column_encoding=packed
        ) as spool:
            for batch in stage.batches("given", self.path, replace(_LAYOUT, required=(*_LAYOUT.required, *more))):
                text = batch["pmid"].cast(pa.string())
                is_plain = pc.and_(pc.ascii_is_decimal(text), pc.less_equal(pc.binary_length(text), 15))
                pmid, odd_pmid = pc.if_else(is_plain, text, None).cast(pa.int64()), pc.if_else(is_plain, None, text)
                numbers = [*predicates.encode(batch), *ends.encode(batch, ("subject_", "object_"))]
                sentence_id = (
                    batch["sentence_id"].cast(pa.string()) if self.sentences else pa.nulls(len(batch), "string")
                )
                spool.write_table(pa.table([batch["line"], pmid, *numbers, odd_pmid, sentence_id], schema=_SPOOL))
                rows += len(batch)
                if len(ends) + len(predicates) > MOST_ENDS:
                    raise GraphError(
                        f"{self.path} has over {MOST_ENDS:,} different subjects, objects and predicates, many times "
                        "SemMedDB's. Check that it is the PREDICATION table, with its columns in the right order."
                    )
        for name, codebook in (("predicates", predicates), ("ends", ends)):
            stage.db.register("cells", codebook.table())
            stage.db.execute(f"CREATE TABLE {name} AS SELECT number, cell(COLUMNS(* EXCLUDE number)) FROM cells")
        spooled = stage.db.read_parquet(str(file))
        as_numbers = (
            "coalesce(pmid, whole_number(cell(odd_pmid))) AS pmid, try_cast(sentence_id AS BIGINT) AS sentence_id"
        )
        spooled.select(f"* REPLACE ({as_numbers})").create_view("spool")
        return rows

    def _find_concepts(self, stage: Stage) -> None:
        """Make `mentioned`, with a row for each concept of each wanted end."""
        present = stage.table("SELECT DISTINCT semtype FROM sound_ends WHERE semtype IS NOT NULL ORDER BY 1")
        semtypes = chosen(self.path, "--semtype", self.semtypes, present["semtype"].to_pylist())
        stage.db.execute(_CONCEPTS_OF_A_CELL)
        stage.db.execute(
            """
            CREATE TABLE unnested AS
            SELECT number AS end, unnest(concepts_in(cui, name), recursive := true),
                try_cast(novelty AS DOUBLE) IS NOT DISTINCT FROM 0 AS generic
            FROM sound_ends WHERE ? OR list_contains(?::VARCHAR[], semtype)
            """,
            [not self.semtypes, semtypes],
        )
        self._number_concepts(stage, "unnested")
        stage.db.execute("""
            CREATE TABLE mentioned AS
            SELECT unnested.rowid::INTEGER AS mention, number AS concept, unnested.*
            FROM unnested JOIN concept_numbers USING (id)
        """)

    def _left_out(self, stage: Stage, sound_rows: int) -> int:
        if not (self.predicates or self.semtypes or self.until):
            return 0
        ends = 'SELECT "end" FROM mentioned'
        passed: int = stage.value(f"SELECT count(*) FROM wanted WHERE subject IN ({ends}) AND object IN ({ends})")
        return sound_rows - passed


def _reject_unsound(stage: Stage, rows: int) -> int:
    """Spell out the rows that cannot be used, to give each its reason. Returns their number, blank ones included."""
    stage.db.execute(f"""
        CREATE TABLE sound_predicates AS
        FROM predicates WHERE regexp_full_match(predicate, '{_PREDICATE}') AND NOT ({UNUSABLE_PREDICATE});
        CREATE TABLE sound_ends AS FROM ends WHERE regexp_full_match(cui, '{_IDS}');

        CREATE TABLE unsound AS FROM spool
        WHERE pmid IS NULL
            OR predicate IN (SELECT number FROM predicates ANTI JOIN sound_predicates USING (number))
            OR subject IN (SELECT number FROM ends ANTI JOIN sound_ends USING (number))
            OR object IN (SELECT number FROM ends ANTI JOIN sound_ends USING (number));

        CREATE TABLE given AS
        SELECT line, coalesce(cell(odd_pmid), pmid::VARCHAR) AS pmid, predicates.predicate,
            s.cui AS subject_cui, s.name AS subject_name, s.novelty AS subject_novelty,
            o.cui AS object_cui, o.name AS object_name, o.novelty AS object_novelty
        FROM unsound
        JOIN predicates ON unsound.predicate = predicates.number
        JOIN ends s ON subject = s.number JOIN ends o ON object = o.number;
    """)
    unsound: int = stage.value("SELECT count(*) FROM given")
    stage.account("given", stage.path("given"), rows - stage.value(f"DELETE FROM given WHERE {no_data(_LAYOUT)}"))
    stage.reject_empty("given", *_LAYOUT.required)
    for column, pattern in (("predicate", _PREDICATE), ("subject_cui", _IDS), ("object_cui", _IDS)):
        stage.reject("given", f"NOT regexp_full_match({column}, '{pattern}')", f"corrupt {column}", column)
    stage.reject("given", "whole_number(pmid) IS NULL", "corrupt pmid", "pmid")
    stage.reject("given", UNUSABLE_PREDICATE, "unusable predicate")
    stage.refuse_if_mostly_wrong("given")
    return unsound

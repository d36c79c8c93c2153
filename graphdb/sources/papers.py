"""SemMedDB's CITATIONS and SENTENCE tables: when each paper appeared, and what it said."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.errors import GraphError
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout

_CITATIONS = Layout(("pmid", "pyear"), without_header=("pmid", "issn", "dp", "edat", "pyear"), escape="\\")
# NLM's CSV files have the sentence in the sixth column. Its schema has a number there, and the sentence in the ninth.
_SENTENCES = Layout(
    ("sentence_id", "sentence"),
    ("ninth",),
    without_header=("sentence_id", "pmid", "type", "number", "start", "sentence", "seventh", "eighth", "ninth"),
    escape="\\",
    multiline=True,
)


def list_papers_until(stage: Stage, citations: Path, year: int) -> None:
    """Make `early(pmid)`. A paper with no year is not among them, since it may be a later one."""
    stage.read("citations", citations, _CITATIONS)
    stage.reject("citations", "whole_number(pmid) IS NULL", "corrupt pmid", "pmid")
    stage.reject("citations", "coalesce(whole_number(pyear), 0) NOT BETWEEN 1600 AND 2200", "no year", "pyear")
    stage.refuse_if_mostly_wrong("citations")
    stage.db.execute(f"""
        CREATE TABLE early AS SELECT whole_number(pmid) AS pmid FROM citations WHERE whole_number(pyear) <= {year:d};
        DROP TABLE citations
    """)


def add_sentences(stage: Stage, sentences: Path, predications: str) -> None:
    """Give each of `numbered_edges` a sentence from the first of its PMIDs."""
    stage.db.execute(f"""
        CREATE TABLE quoted AS
        SELECT predicate, subject, object, min(sentence_id) AS sentence_id FROM {predications}
        SEMI JOIN (SELECT predicate, subject, object, pmids[1] AS pmid FROM numbered_edges)
            USING (predicate, subject, object, pmid)
        WHERE sentence_id IS NOT NULL GROUP BY ALL;
        CREATE TABLE sentences (sentence_id BIGINT, sentence VARCHAR);
    """)
    wanted = np.append(stage.table("SELECT DISTINCT sentence_id FROM quoted ORDER BY 1")[0].to_numpy(), 2**62)
    for batch in stage.batches("sentences", sentences, _SENTENCES):
        text = pc.utf8_trim_whitespace(batch["sentence_id"].cast(pa.string()))
        digits = pc.struct_field(pc.extract_regex(text, r"^(?P<id>\d{1,15})(?:\.0+)?$"), "id")
        ids = digits.cast(pa.int64()).fill_null(-1).to_numpy()
        stage.account("sentences", sentences, len(batch))
        stage.db.register("batch", batch.filter(wanted[np.searchsorted(wanted, ids)] == ids))
        ninth = "ninth" if "ninth" in batch.column_names else "sentence"
        stage.db.execute(rf"""
            INSERT INTO sentences
            SELECT whole_number(trim(sentence_id::TEXT)),
                cell(if(regexp_full_match(sentence, '\d+'), {ninth}, sentence)) FROM batch
        """)
    stage.db.execute("""
        CREATE OR REPLACE TABLE numbered_edges AS
        SELECT numbered_edges.*, regexp_replace(sentence, '\\s+', ' ', 'g') AS sentence FROM numbered_edges
        LEFT JOIN quoted USING (predicate, subject, object)
        LEFT JOIN (SELECT sentence_id, min(sentence) AS sentence FROM sentences GROUP BY 1) USING (sentence_id)
    """)
    found, edges = stage.db.execute("SELECT count(sentence), count(*) FROM numbered_edges").fetchall()[0]
    if edges and not found:
        raise GraphError(f"No sentence of {sentences} belongs to a predication. Take both files from one release.")
    if found < edges:
        stage.notes.append(f"{edges - found:,} triples have no sentence in {sentences.name}.")

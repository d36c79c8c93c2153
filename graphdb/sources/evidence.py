"""Count the papers behind each triple, in memory that does not grow with their number."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from graphdb.sources.stage import Stage

_PMIDS_KEPT = 5
_ROWS_A_STEP = 2**21


def tally_evidence(stage: Stage, predications: str) -> None:
    """Fill `numbered_edges` from a table of numbers: predicate, subject, object and pmid.

    Sorting spills to disk well, unlike a grouping that keeps a list for each triple.
    """
    with stage.db.cursor() as reading:
        ordered = reading.sql(f"""
            SELECT predicate::BIGINT << 50 | (subject::BIGINT << 25) | object AS triple, pmid
            FROM {predications} ORDER BY triple, pmid DESC
        """).to_arrow_reader(_ROWS_A_STEP)
        for triples, pmids in _whole_triples(ordered):
            stage.db.register("tallied", _tallied(triples, pmids))
            stage.db.execute("""
                INSERT INTO numbered_edges
                SELECT triple >> 50, (triple >> 25) % (1 << 25), triple % (1 << 25), evidence, pmids FROM tallied
            """)
            stage.progress("Counting each triple's papers", 0, None)


def _whole_triples(ordered: pa.RecordBatchReader) -> Iterator[np.ndarray]:
    """The two columns, in pieces that never end among one triple's rows."""
    held = np.empty((2, 0), np.int64)
    for batch in ordered:
        rows = np.concatenate([held, [column.to_numpy() for column in batch.columns]], axis=1)
        ready, held = np.hsplit(rows, [np.searchsorted(rows[0], rows[0, -1])])
        yield ready
    yield held


def _tallied(triples: np.ndarray, pmids: np.ndarray) -> pa.Table:
    is_first = np.diff(triples, prepend=-1) != 0
    is_distinct = is_first | (np.diff(pmids, prepend=-1) != 0)
    pmids, starts = pmids[is_distinct], np.flatnonzero(is_first[is_distinct])
    evidence = np.diff(starts, append=len(pmids))
    places = np.arange(len(pmids)) - np.repeat(starts, evidence)
    offsets = np.append(0, np.minimum(evidence, _PMIDS_KEPT).cumsum()).astype(np.int32)
    highest = pa.ListArray.from_arrays(offsets, pmids[places < _PMIDS_KEPT])
    return pa.table({"triple": triples[is_first], "evidence": evidence, "pmids": highest})

"""Put staged concepts and edges into the graph, and take the edges out again."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pyarrow as pa

from graphdb import shortlists
from graphdb.bulk import BATCH_ROWS, BulkWriter
from graphdb.connection import Graph
from graphdb.progress import Progress, silent
from graphdb.sources.stage import Stage
from graphdb.writers.nodes import claim

_EDGES_A_PASS = 1_000_000
"""How many are ranked at a time."""
_SHORTLISTS_A_BATCH = 2_000
_EDGES_A_DELETION = 200_000


def write_knowledge(bulk: BulkWriter, stage: Stage, name: str) -> None:
    concepts = stage.table("FROM numbered ORDER BY id")
    elements = bulk.elements("Writing Concept nodes", "load/merge_concepts", concepts.select(["id"]))
    claim(bulk, name, concepts, elements)
    _TripleWriter(bulk, name, concepts["number"].to_numpy(), elements).write(stage)
    _write_shortlists(bulk, stage, name)


def delete_knowledge(graph: Graph, name: str, progress: Progress) -> None:
    graph.write("load/delete_shortlists", load=name)
    [subjects] = graph.read("load/subjects", load=name)
    ids, before = subjects["ids"], np.cumsum([0, *subjects["degrees"]])
    starts = np.flatnonzero(np.diff(before[:-1] // _EDGES_A_DELETION, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(ids)], strict=False):
        progress(f"Removing {name}", int(before[start]), int(before[-1]))
        graph.write("load/delete_triples", load=name, ids=ids[start:end])


class _TripleWriter:
    """Writes in two transactions at once, which never share a concept and so seldom wait for each other.

    The concepts fall in four parts. There are three ways to pair those off, and one round of writing for each.
    """

    def __init__(self, bulk: BulkWriter, source: str, numbers: np.ndarray, elements: pa.Array) -> None:
        self._bulk, self._source = bulk, source
        self._elements = elements.take(np.searchsorted(numbers, np.arange(numbers[-1] + 1)))
        self._written = [0, 0]
        self._stopped = Event()

    def write(self, stage: Stage) -> None:
        # A hub keeps its edges in a chain of groups, a type each, oldest type first. So the common types go first.
        predicates = stage.table("""
            SELECT number, predicate_numbers.predicate AS name, count(*) AS edges
            FROM numbered_edges JOIN predicate_numbers ON numbered_edges.predicate = number
            GROUP BY ALL ORDER BY edges DESC, number
        """).to_pylist()
        total = sum(predicate["edges"] for predicate in predicates)
        with ThreadPoolExecutor(1) as thread:
            try:
                for predicate in predicates:
                    edges = stage.table("""
                        SELECT * EXCLUDE (predicate) FROM numbered_edges
                        WHERE predicate = ? ORDER BY subject, object
                    """, predicate["number"])  # fmt: skip
                    for own, others in _rounds(edges):
                        meanwhile = thread.submit(list, self._batches(predicate["name"], others, lane=1))
                        for _ in self._batches(predicate["name"], own, lane=0):
                            self._bulk.progress("Writing edges", sum(self._written), total)
                        meanwhile.result()
            finally:
                self._stopped.set()

    def _batches(self, predicate: str, edges: pa.Table, lane: int) -> Iterator[None]:
        """Writes one at each step."""
        for start in range(0, len(edges), BATCH_ROWS):
            if self._stopped.is_set():
                return
            batch = edges.slice(start, BATCH_ROWS)
            self._bulk.connect(
                "load/create_triples",
                self._elements.take(batch["subject"].to_numpy()),
                self._elements.take(batch["object"].to_numpy()),
                type=predicate,
                source=self._source,
                evidence=batch["evidence"].to_numpy().tolist(),
                pmids=batch["pmids"].cast(pa.list_(pa.string())).to_pylist(),
                sentences=batch["sentence"].to_pylist() if "sentence" in batch.column_names else [],
            )
            self._written[lane] += len(batch)
            yield


def _rounds(edges: pa.Table) -> Iterator[tuple[pa.Table, pa.Table]]:
    """All the edges, as pairs of tables that have no concept in common."""
    if len(edges) <= BATCH_ROWS:
        yield edges, edges.slice(0, 0)
        return
    one, other = edges["subject"].to_numpy() % 4, edges["object"].to_numpy() % 4
    pairing = np.maximum(one ^ other, 1)
    for partner in (1, 2, 3):
        is_in_round, is_in_first_pair = pairing == partner, (one == 0) | (one == partner)
        yield edges.filter(is_in_round & is_in_first_pair), edges.filter(is_in_round & ~is_in_first_pair)


def _write_shortlists(bulk: BulkWriter, stage: Stage, name: str) -> None:
    bulk.graph.write("schema/index_shortlist")  # which a graph of format 1 lacks
    bulk.graph.write("schema/await_indexes")
    in_small_batches = BulkWriter(bulk.graph, silent, _SHORTLISTS_A_BATCH)
    for table in ranked(stage, bulk.progress):
        in_small_batches.create_nodes("Shortlist", table, source=name)


def ranked(stage: Stage, progress: Progress) -> Iterator[pa.Table]:
    """The properties of all the shortlists, some at a time."""
    passes = stage.value("SELECT count(*) FROM numbered_edges") // _EDGES_A_PASS + 1
    for part in range(passes):
        progress("Ranking each concept's edges", part, passes)
        yield stage.table(f"""
            WITH around AS (
                SELECT subject AS concept, evidence, object AS neighbour, predicate, false AS inverse
                FROM numbered_edges WHERE subject % $1 = $2
                UNION ALL
                SELECT object, evidence, subject, predicate, true FROM numbered_edges WHERE object % $1 = $2
            ), best AS (
                SELECT *, row_number() OVER (
                    PARTITION BY concept ORDER BY evidence DESC, neighbour, predicate, inverse
                ) AS place
                FROM around WHERE neighbour <> concept AND neighbour NOT IN (SELECT number FROM numbered WHERE generic)
                QUALIFY place <= {shortlists.LENGTH + 1}
            ), lists AS (
                SELECT concept, count(*) <= {shortlists.LENGTH} AS whole,
                    string_agg(json_array(-evidence, id, names.predicate, inverse), ',' ORDER BY place)
                        FILTER (place <= {shortlists.LENGTH}) AS entries
                FROM best JOIN numbered ON neighbour = numbered.number
                JOIN predicate_numbers names ON best.predicate = names.number
                GROUP BY concept
            )
            SELECT id AS concept, id AS name, concat('[', entries, ']') AS edges, coalesce(whole, true) AS whole
            FROM numbered LEFT JOIN lists ON number = lists.concept WHERE number % $1 = $2 ORDER BY id
        """, passes, part)  # fmt: skip

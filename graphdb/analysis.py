"""Graph Data Science: concepts' centrality and communities, similar patients, and FastRP embeddings."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
from graphdatascience import GraphDataScience
from graphdatascience.error.gds_not_installed import GdsNotFound

import cypher
from graphdb.bulk import BulkWriter
from graphdb.catalog import Catalog
from graphdb.connection import Graph, Row
from graphdb.errors import GraphError
from graphdb.progress import Progress, silent

_REPEATABLE: Row = {"random_seed": 0, "concurrency": 1}


def rank_concepts(graph: Graph, sources: Sequence[str] = (), top: int = 10, progress: Progress = silent) -> Row:
    """Write `centrality` (PageRank) and `community` (Leiden; 1 is the largest) on each concept that is not generic."""
    with _client(graph) as (gds, name), graph.sole_writer(progress):
        if not (sources := [load.name for load in Catalog(graph).complete("knowledge", sources)]):
            raise GraphError("No knowledge is loaded. Load some with `kg load semmed` or `kg load triples`.")
        progress("Finding centrality and communities", 0, None)
        if not graph.read("analyze/any_edge", sources=sources):
            raise GraphError("Every edge of these sources has a generic concept, so there is nothing to analyze.")
        projection = gds.graph.project.cypher(cypher.query("analyze/project_concepts").text, name=name, sources=sources)
        found = gds.page_rank.stream(projection.graph).merge(gds.leiden.stream(projection.graph, **_REPEATABLE))
        sizes = found["communityId"].value_counts()
        columns = {"node": found["nodeId"], "centrality": found["score"]}
        table = pa.table(columns | {"community": 1 + sizes.index.get_indexer(found["communityId"])})
        graph.write("analyze/forget")
        for batch in BulkWriter(graph, progress).batches("Writing to concepts", table):
            graph.write("analyze/write_concepts", **batch.to_pydict())
    tables = {part: graph.read(f"explore/{part}", limit=top) for part in ("central", "communities")}
    return {"concepts": len(found), "community_count": len(sizes), **tables}


def similar_patients(graph: Graph, patient: str, cohort: str | None = None, top: int = 10) -> list[Row]:
    """By the Jaccard index of all the diagnoses that each has had."""
    who: Row = {"patient": patient, "cohort": Catalog(graph).cohort(cohort).name}
    if not graph.read("analyze/find_patient", **who):
        raise GraphError(f"Cohort {who['cohort']} has no patient {patient!r} with a diagnosis.")
    with _client(graph) as (gds, name):
        projection = gds.graph.project.cypher(cypher.query("analyze/project_patients").text, name=name, **who)
        found = gds.node_similarity.filtered.stream(
            projection.graph, source_node_filter="Asked", target_node_filter="Other", top_k=top
        )
    columns = {"others": found["node2"].tolist(), "similarities": found["similarity"].tolist()}
    return graph.read("analyze/describe_similar", **who, **columns)


def fast_rp(graph: Graph, ends: np.ndarray, nodes: int, size: int) -> np.ndarray:
    """nodes x size, over these undirected edges (2 x edges) and nothing else of the graph."""
    with _client(graph) as (gds, name):
        edges = pd.DataFrame({"sourceNodeId": ends[0], "targetNodeId": ends[1], "relationshipType": "LINK"})
        members = pd.DataFrame({"nodeId": np.arange(nodes)})
        projection = gds.graph.construct(name, members, edges, undirected_relationship_types=["LINK"], concurrency=1)
        found = gds.fast_rp.stream(
            projection, size, iteration_weights=[0, 1, 1], normalization_strength=-0.5, **_REPEATABLE
        )
    return np.array(found.sort_values("nodeId")["embedding"].tolist(), np.float32)


@contextmanager
def _client(graph: Graph) -> Iterator[tuple[GraphDataScience, str]]:
    """With a name for one projection, which leaves the server's memory afterwards."""
    try:
        gds = GraphDataScience(graph.driver, database=graph.database, arrow=False, show_progress=False)
    except GdsNotFound as error:
        raise GraphError(
            "This server lacks the Graph Data Science plugin. Install it (in Docker, NEO4J_PLUGINS='[\"graph-data-"
            "science\"]'; in Neo4j Desktop, under Plugins), or unset NEO4J_URI to use the local server, which has it."
        ) from error
    name = f"medkg-{secrets.token_hex(8)}"
    try:
        yield gds, name
    finally:
        gds.graph.drop(name, fail_if_missing=False)

"""Time all that 2-hop training reads from a cold server, against one Cypher query a visit.

    uv run python -m benchmarks.extraction DATA [VISITS]

DATA holds the public data sets that docs/results.md lists. The query is timed warm, on a sample of VISITS visits.
"""

import random
import sys
import time
from pathlib import Path

from benchmarks.servers import scratch_home
from graphdb import loading
from graphdb.connection import Graph, connect
from graphdb.server.local import LocalServer
from graphdb.sources import ConceptMap, Records, Triples
from graphdb.subgraph import visit_subgraph
from ml.bridge import GraphStore
from ml.knowledge import Reach

FAN_OUT = 16
SOURCE = "open_triples"
# Hop by hop, each concept once, the cap applied early, the answer in columns. With one source, no triple comes twice.
_BEST = """
    MATCH (concept)-[edge]-(other:Concept)
    WHERE other <> concept AND NOT other:Generic AND edge.source = $source
    WITH other, type(edge) AS predicate, startNode(edge) <> concept AS inverse, edge.evidence AS evidence
    ORDER BY evidence DESC, other.id, predicate, inverse LIMIT $fan_out
    RETURN collect(other) AS others, collect(predicate) AS predicates, collect(inverse) AS inverses
"""
A_VISIT = f"""
    MATCH (:Visit {{id: $visit}})-[:HAS_DIAGNOSIS]->()-[:MAPS_TO]->(concept)
    WITH DISTINCT concept
    CALL (concept) {{ {_BEST} }}
    WITH collect(concept) AS seeds, collect(others) AS hops,
         collect([concept.id, [other IN others | other.id], predicates, inverses]) AS first
    RETURN first, COLLECT {{
      UNWIND hops AS reached UNWIND reached AS concept
      WITH DISTINCT concept WHERE NOT concept IN seeds
      CALL (concept) {{ {_BEST} }}
      RETURN [concept.id, [other IN others | other.id], predicates, inverses]
    }} AS second
"""
TRAINED_ON = "MATCH (visit:Visit)-[:NEXT]->() RETURN visit.id ORDER BY visit.id"


def by_query(graph: Graph, visit: str) -> list:
    [record] = graph.stream(A_VISIT, {"visit": visit, "source": SOURCE, "fan_out": FAN_OUT})
    return record["first"] + record["second"]


def seconds_a_visit(graph: Graph, sample: list[str]) -> float:
    for visit in sample[:50]:  # warms the server, and shows that both ways give the same edges
        triples = {
            (other, predicate, concept) if inverse else (concept, predicate, other)
            for concept, *columns in by_query(graph, visit)
            for other, predicate, inverse in zip(*columns, strict=True)
        }
        assert sorted(triples) == visit_subgraph(graph, visit, 2, fan_out=FAN_OUT).edges
    start = time.perf_counter()
    for visit in sample:
        by_query(graph, visit)
    return (time.perf_counter() - start) / len(sample)


def seconds_for_all(graph: Graph) -> float:
    start, store = time.perf_counter(), GraphStore(graph)
    concepts = sorted({concept for mapped in store.cohort().codes["concepts"] for concept in mapped})
    assert list(store.edges(concepts, Reach(2, FAN_OUT)))
    return time.perf_counter() - start


def main() -> None:
    data, sample_size = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1_000
    with scratch_home() as home:
        with connect(home) as graph:
            loading.load(graph, Records(data / "cohorts/diabetes130.csv.gz"))
            loading.load(graph, Triples(data / f"knowledge/{SOURCE}.csv.gz"))
            loading.load(graph, ConceptMap(data / "knowledge/concept_map.csv.gz"))
        LocalServer(home).stop()
        with connect(home) as graph:
            ours, again = seconds_for_all(graph), seconds_for_all(graph)
            visits = [record[0] for record in graph.stream(TRAINED_ON, {})]
            each = seconds_a_visit(graph, random.Random(0).sample(visits, sample_size))
    print("| Read | Seconds |\n|---|--:|")
    print(f"| The cohort and its edges, from a server just started | {ours:.2f} |")
    print(f"| The same again, with nothing kept on our side | {again:.2f} |")
    print(f"| A query a visit, warm: {each * 1000:.1f} ms for each of {len(visits):,} | {each * len(visits):.0f} |")
    print(f"| **Ratio** | {each * len(visits) / ours:.0f} |")


if __name__ == "__main__":
    main()

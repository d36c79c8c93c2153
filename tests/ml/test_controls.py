from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.controls import controlled, rewired
from ml.knowledge import Knowledge
from tests.ml.worlds import clustered_world, random_world


def knowledge_of(world):
    return Knowledge.around(world.people.codes["concepts"].tolist(), world.messages)


def edges_of(knowledge):
    """(target, type, source), which is the order that models count on."""
    sources, targets = knowledge.graph.edge_index.tolist()
    return list(zip(targets, knowledge.graph.edge_type.tolist(), sources, strict=True))


def two_way(knowledge):
    edges, count = set(edges_of(knowledge)), len(knowledge.graph.predicates)
    return Counter((target, kind) for target, kind, source in edges if (source, kind + count, target) in edges)


def concepts_of_codes(knowledge):
    return [[knowledge.graph.concepts[concept] for concept in np.flatnonzero(row)] for row in knowledge.links.toarray()]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(0, 150))
def test_a_shuffle_keeps_degrees_and_both_directions(seed, triples):
    real = knowledge_of(random_world(seed, triples=triples))
    before = edges_of(real)
    shuffled = controlled(real, "shuffled", seed)
    after = edges_of(shuffled)
    assert Counter(edge[:2] for edge in after) == Counter(edge[:2] for edge in before)
    assert Counter(edge[1:] for edge in after) == Counter(edge[1:] for edge in before)
    assert two_way(shuffled) == two_way(real)
    assert after == sorted(set(after))
    assert all(target != source for target, _, source in after)
    assert concepts_of_codes(shuffled) == concepts_of_codes(real)
    assert edges_of(real) == before


def test_a_shuffle_leaves_little_of_the_graph_and_follows_its_seed():
    real = knowledge_of(clustered_world())
    one, again, other = (edges_of(controlled(real, "shuffled", seed)) for seed in (0, 0, 1))
    assert one == again != other
    assert len(set(one) & set(edges_of(real))) < 0.1 * len(one)


def test_without_a_graph_codes_keep_their_concepts():
    real = knowledge_of(random_world())
    bare = controlled(real, "none", 0)
    assert bare.graph.num_edges == 0
    assert concepts_of_codes(bare) == concepts_of_codes(real)


def test_rewiring_reaches_every_matching_about_equally():
    triples, random = np.array([[0, 1, 2], [0, 0, 0], [3, 4, 5]]), np.random.default_rng(0)
    seen = Counter(tuple(rewired(triples, random)[2]) for _ in range(120))
    assert len(seen) == 6
    assert min(seen.values()) >= 10


def test_a_star_cannot_be_rewired():
    star = np.array([[0, 0, 0], [0, 0, 0], [1, 2, 3]])
    assert (rewired(star, np.random.default_rng(0)) == star).all()

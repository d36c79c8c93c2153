from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from ml.metrics import NO_CODE, accuracy_by_frequency, frequency_groups, ranking_metrics


def truth_of(cases, codes=40):
    return sparse.csr_array([[float(code in case) for code in range(codes)] for case in cases])


def test_worked_by_hand():
    """Two true codes, found at ranks 1 and 3; and twelve, of which ranks 6 to 10 find five."""
    metrics = ranking_metrics(np.tile(np.arange(30), (2, 1)), truth_of([{0, 2}, set(range(5, 17))]))
    assert metrics["precision@10"] == pytest.approx((2 / 2 + 5 / 10) / 2)
    assert metrics["recall@10"] == pytest.approx((2 / 2 + 5 / 12) / 2)
    assert metrics["accuracy@10"] == pytest.approx(7 / 14)
    assert metrics["ndcg@10"] == pytest.approx((1.5 / 1.630930 + 1.595100 / 4.543559) / 2, abs=1e-5)
    assert metrics["precision@20"] == 1


cases = st.lists(st.tuples(st.permutations(range(40)), st.sets(st.integers(0, 39), min_size=1)), min_size=1, max_size=4)


@given(cases, st.integers(1, 30), st.sampled_from([10, 20, 30]))
def test_they_agree_with_their_definitions(cases, length, k):
    ranked = np.array([[*ranking[:length], NO_CODE] for ranking, _ in cases])
    places = [
        ([at for at, code in enumerate(ranking[: min(k, length)]) if code in true], len(true))
        for ranking, true in cases
    ]
    metrics = ranking_metrics(ranked, truth_of([true for _, true in cases]))

    def gain(places):
        return sum(1 / log2(at + 2) for at in places)

    assert metrics[f"precision@{k}"] == pytest.approx(np.mean([len(hits) / min(k, n) for hits, n in places]))
    assert metrics[f"recall@{k}"] == pytest.approx(np.mean([len(hits) / n for hits, n in places]))
    assert metrics[f"ndcg@{k}"] == pytest.approx(np.mean([gain(hits) / gain(range(min(k, n))) for hits, n in places]))


def test_each_frequency_group_holds_a_fifth_of_the_occurrences():
    counts = np.array([20, 0, 5, 5, 10, 20, 20, 10, 10])
    assert frequency_groups(counts).tolist() == [2, 0, 0, 0, 0, 3, 4, 1, 1]
    by_group = accuracy_by_frequency(np.array([[6, 2, 5]]), truth_of([{1, 2, 6, 7}], 9), counts)
    assert [ratio.value for ratio in by_group["accuracy@10"]] == [0.5, 0, None, None, 1]

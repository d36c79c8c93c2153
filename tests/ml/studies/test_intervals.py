import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ml.studies.intervals import Estimate, figures, holm
from tests.ml.studies.simulated import result_of, simulated


def scores(results):
    return {label: named["score"] for label, named in figures(results, ["score"]).items()}


def test_one_seed_gives_the_textbook_interval():
    values = np.random.default_rng(0).random(200)
    estimate = scores({"a": [result_of(values, np.ones(200))]})["a"].estimate()
    assert estimate.value == pytest.approx(values.mean())
    assert (estimate.low, estimate.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=0.003)


def test_like_patients_leave_the_paired_t_test_over_seeds():
    one, other = [0.5, 0.6, 0.55], [0.45, 0.52, 0.53]
    found = scores({
        label: [result_of(np.full(20, value), np.ones(20)) for value in values]
        for label, values in {"one": one, "other": other}.items()
    })  # fmt: skip
    difference, expected = (found["one"] - found["other"]).estimate(), stats.ttest_rel(one, other)
    assert (difference.low, difference.high) == pytest.approx(expected.confidence_interval())
    assert difference.p == pytest.approx(expected.pvalue, rel=1e-4)


def test_pairing_cancels_what_patients_share():
    values, ones = np.random.default_rng(0).random(50) / 2, np.ones(50)
    found = scores({"a": [result_of(values + 0.001, ones)], "b": [result_of(values, ones)]})
    difference = (found["a"] - found["b"]).estimate()
    assert (difference.low, difference.high) == pytest.approx((0.001, 0.001))
    assert (found["a"] - found["a"]).estimate() == Estimate(0, 0, 0, 1, [0])


@pytest.mark.parametrize("seed_spread", [0, 0.02])
def test_intervals_hold_the_true_difference_about_as_often_as_they_say(seed_spread):
    random, held = np.random.default_rng(0), []
    for _ in range(100):
        found = scores(simulated(random, {"a": 0.52, "b": 0.5}, patients=40, seeds=3, seed_spread=seed_spread))
        difference = (found["a"] - found["b"]).estimate()
        held.append(difference.low < 0.02 < difference.high)
    assert 0.91 <= np.mean(held) < 1


def test_a_share_stays_between_zero_and_one_and_a_count_need_not():
    values = np.append(np.ones(19), 0)
    found = scores({"share": [result_of(values, np.ones(20))], "count": [result_of(3 * values, np.ones(20))]})
    assert found["share"].estimate().high == 1
    assert found["count"].estimate().high > 3


def test_few_patients_get_no_interval_and_none_no_value():
    counted = np.arange(50) < 9
    found = scores({"few": [result_of(counted / 2, counted)], "none": [result_of(np.zeros(50), np.zeros(50))]})
    assert found["few"].estimate() == Estimate(0.5, by_seed=[0.5])
    assert found["none"].estimate() == (found["few"] - found["none"]).estimate() == Estimate(None)


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.6])


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.floats(0, 1), max_size=8))
def test_holm_lies_between_no_correction_and_bonferroni(p_values):
    assert all(p <= raised <= min(1, p * len(p_values)) for p, raised in zip(p_values, holm(p_values), strict=True))

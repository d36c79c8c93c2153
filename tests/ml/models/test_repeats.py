import math

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from ml.models.repeats import RepeatGate, Repeats

histories = st.lists(st.lists(st.sets(st.integers(0, 4)), max_size=6), min_size=1, max_size=4)


def repeats_of(patients):
    known = np.array([[code in visit for code in range(5)] for patient in patients for visit in patient], np.float32)
    return Repeats.of(sparse.csr_array(known.reshape(-1, 5)), np.array([len(patient) for patient in patients]))


@given(histories)
def test_features_equal_those_counted_one_case_at_a_time(patients):
    expected = {}
    pasts = [patient[stop::-1] for patient in patients for stop in range(len(patient))]
    for case, past in enumerate(pasts):
        for code in set().union(*past):
            ages = [age for age, visit in enumerate(past) if code in visit]
            recency = [ages[0] == 0, 1 / (1 + ages[0]), 1 / ages[1] if ages[1:] else 0]
            expected[case, code] = [*recency, len(ages) / len(past), math.log(len(ages)), math.log(len(past))]
    repeats = repeats_of(patients)
    assert sorted(zip(repeats.cases, repeats.codes, strict=True)) == sorted(expected)
    for case, code, features in zip(*repeats, strict=True):
        np.testing.assert_allclose(features, expected[case, code])


def test_the_gate_moves_only_codes_that_the_patient_has_had():
    torch.manual_seed(0)
    logits = torch.randn(3, 5)
    moved = RepeatGate(4, 5)(logits, torch.randn(3, 4), repeats_of([[{0}, {2}], [{4}]])) != logits
    assert moved.nonzero().tolist() == [[0, 0], [1, 0], [1, 2], [2, 4]]

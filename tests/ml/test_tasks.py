from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import RunError
from ml.evaluation import rank, rankings_and_truth
from ml.metrics import NO_CODE, ranking_metrics
from ml.tasks import Diagnosis, Fold, TopN
from tests.ml.worlds import World, build, cohort_of, random_world


def test_patients_with_a_next_visit_are_split_70_10_20():
    task = Diagnosis.split(cohort_of([[[0], [1]]] * 100 + [[[2]]] * 33, [[]] * 3))
    assert [len(task.patients(fold)) for fold in Fold] == [70, 10, 20, 0]
    assert task.vocabulary.tolist() == [0, 1]


def test_the_truth_is_the_same_patients_labels():
    cohort = cohort_of([[[0], [1, 3], [2]], [[1]], [[2], [0]]], [[]] * 4)
    cohort.codes.loc[3, "kind"] = "medication"
    truth = Diagnosis(cohort, np.zeros(3), np.arange(3)).truth(Fold.TEST)
    assert [row.nonzero()[0].tolist() for row in truth.toarray()] == [[1], [2], [], [], [0], []]


def test_a_code_that_training_never_saw_counts_as_a_miss():
    task = Diagnosis.split(cohort_of([[[0], [0, patient + 1]] for patient in range(20)], [[]] * 21))
    model = build("frequency", World(task.cohort, []), task=task)
    assert ranking_metrics(*rankings_and_truth(model, Fold.TEST))["recall@30"] == 0.5


@given(st.integers(0, 1000))
def test_top_n_hides_a_fifth_of_each_patients_codes_and_a_tenth_more(seed):
    cohort = random_world(seed, patients=40, codes=30).people
    task = TopN.split(cohort)
    had = np.array([cohort.records[cohort.visits_of([patient])].sum(axis=0) > 0 for patient in range(40)])
    train, validation, test, _ = (task.truth(fold).toarray() for fold in Fold)
    assert (train + validation + test == had).all()
    assert abs(test.sum(axis=1) - 0.2 * had.sum(axis=1)).max() <= 0.5
    assert abs(validation.sum(axis=1) - 0.1 * had.sum(axis=1)).max() <= 0.5


@pytest.mark.parametrize("fold", [Fold.VALIDATION, Fold.TEST])
def test_top_n_ranks_everything_but_what_is_already_known(fold):
    world = random_world(patients=40)
    task = TopN.split(world.people)
    rankings = rank(build("frequency", world, task=task), np.arange(40), fold, 30)
    known = sum(task.truth(earlier).toarray() for earlier in Fold if earlier < fold)
    assert [set(codes) - {NO_CODE} for codes in rankings.codes] == [set(np.flatnonzero(row == 0)) for row in known]


def test_training_never_sees_a_hidden_code():
    world = random_world(patients=40)
    task = TopN.split(world.people)
    swapped = replace(task, folds=np.array([Fold.TRAIN, Fold.TEST, Fold.VALIDATION])[task.folds])
    assert (build("diffkg", world, task=task).baskets != build("diffkg", world, task=swapped).baskets).nnz == 0
    assert build("diffkg", world, task=task).baskets.nnz == np.count_nonzero(task.folds == Fold.TRAIN)


@pytest.mark.parametrize("task", [Diagnosis, TopN])
def test_a_cohort_that_is_too_small(task):
    with pytest.raises(RunError, match="too small to train on: 9 of its 59 patients"):
        task.split(cohort_of([[[0, 1, 2], [3, 4]]] * 9 + [[[0]]] * 50, [[]] * 5))

"""The medication task: its models, its labels, and the choice of a set."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch.testing import assert_close

from ml import checkpoint
from ml.cohort import CLASS_COLUMNS
from ml.design import Design
from ml.errors import RunError
from ml.experiment import Experiment
from ml.metrics import calibration, interaction_rate, set_ratios, summed_precisions, values_of
from ml.models import MODELS
from ml.prediction import predict
from ml.prescribing import candidates, choose
from ml.runs import Runs
from ml.shaping import shaped
from tests.ml.worlds import World, cohort_of

CONDITIONS = 6
NAMES = [name for name, kinds in MODELS.items() if "medication" in kinds]
EVERYONE = np.arange(300)


def pharmacy(interactions=()):
    """Condition c gets drug c + 6, though drug 7 is mostly withheld beside drug 6."""
    random, histories = np.random.default_rng(0), []
    for _ in EVERYONE:
        visits = [random.choice(CONDITIONS, 3, replace=False).tolist() for _ in range(random.integers(1, 4))]
        drugs = [[c + CONDITIONS for c in had if c != 1 or 0 not in had or random.random() < 0.7] for had in visits]
        histories.append([had + given for had, given in zip(visits, drugs, strict=True)])
    cohort = cohort_of(histories, [[f"c{code}"] for code in range(12)], ["diagnosis"] * 6 + ["medication"] * 6)
    levels = np.zeros((12, 12), np.int8)
    for one, other, level in interactions:
        levels[one, other] = levels[other, one] = level
    edges = [(f"c{code + CONDITIONS}", "TREATS", f"c{code}", False) for code in range(CONDITIONS)]
    return World(replace(cohort, interactions=sparse.csr_array(levels)), edges)


def trained(name, folder, world):
    changes = {"epochs": 3, "size": 16, "members": 2} if name == "diffkg" else {"batch": 32, "epochs": 15}
    return Experiment(name, "medication", changes=changes).run(world, Runs(folder))


@torch.no_grad()
def scores(model, batches):
    return torch.cat(list(model.eval().scores(batches)))


@pytest.mark.parametrize("name", NAMES)
def test_a_visits_own_drugs_and_later_visits_never_reach_its_scores(name, tmp_path):
    cohort = (world := pharmacy()).people
    run = trained(name, tmp_path, world)
    before = scores(checkpoint.restore(run, cohort), [EVERYONE])
    records, lasts = cohort.records.toarray(), cohort.first_visits + cohort.visit_counts - 1
    records[lasts, CONDITIONS:] = 1 - records[lasts, CONDITIONS:]
    strangers = checkpoint.restore_for(run, replace(cohort, records=sparse.csr_array(records)))
    assert_close(scores(strangers, np.split(EVERYONE, 100)), before)
    firsts = checkpoint.restore_for(run, cohort.with_visits(cohort.first_visits))
    assert_close(scores(firsts, [EVERYONE]), before[cohort.first_visits])
    assert (run.report()["test"]["jaccard"] > 0.85) == (name in ("diffkg", "logistic"))
    assert "Nothing was checked" in " ".join(run.report()["notes"])


def test_the_limit_on_interactions_needs_no_retraining_and_what_remains_is_flagged(tmp_path):
    world = pharmacy([(6, 7, 4), (8, 9, 2)])
    run = trained("diffkg", tmp_path, world)
    assert run.report()["test"]["interaction_rate"] <= run.report()["test"]["real_interaction_rate"]

    def chosen(limit):
        table = predict(run, world.people, interaction_limit=limit).table.query("chosen == 1")
        return table, table.groupby("patient")["code"].agg(set)

    (table, freely), (_, never) = chosen(np.inf), chosen(0)
    both = [patient for patient, drugs in freely.items() if {"006", "007"} <= drugs]
    flagged = table[table["interacts_with"].eq("007 (major)").fillna(False)]
    assert sorted(flagged["patient"]) == sorted(both) != []
    assert not any({"006", "007"} <= drugs for drugs in never)
    assert any({"008", "009"} <= drugs for drugs in never)  # minor, which does not count by default


def test_history_repeats_the_last_visit(tmp_path):
    world = pharmacy()
    table = predict(trained("history", tmp_path, world), world.people).table.query("chosen == 1")
    patient = world.people.visit_counts.argmax()
    before_last = world.people.records[world.people.visits_of([patient])[-2:-1]].indices
    assert set(table["code"][table["patient"] == f"p{patient}"]) == {f"{c:03}" for c in before_last if c >= CONDITIONS}


@given(st.lists(st.floats(0.01, 0.99), min_size=1, max_size=6, unique=True))
def test_the_candidates_are_the_set_with_the_best_expected_jaccard(chances):
    def expected(drugs):
        inside = sum(chances[drug] for drug in drugs)
        return inside / (len(drugs) + sum(chances) - inside)

    every_set = (drugs for size in range(len(chances)) for drugs in combinations(range(len(chances)), size + 1))
    assert expected(candidates(np.array([chances])).indices) == pytest.approx(max(map(expected, every_set)))


@given(st.integers(0, 1000), st.floats(0.01, 1))
def test_choosing_for_all_at_once_equals_choosing_a_drug_at_a_time(seed, penalty):
    random = np.random.default_rng(seed)
    margins, clashes = random.random((5, 7)) * (random.random((5, 7)) < 0.7), np.triu(random.random((7, 7)) < 0.4, 1)
    clashes = (clashes | clashes.T).astype(np.float32)
    sets = choose(sparse.csr_array(margins), sparse.csr_array(clashes), penalty).toarray()
    for row, found in zip(margins, sets, strict=True):
        taken = []
        for drug in np.argsort(-row):
            taken += [drug] * bool(row[drug] > penalty * clashes[drug, taken].sum())
        assert sorted(taken) == np.flatnonzero(found).tolist()


def test_metrics_worked_by_hand():
    chosen, truth = (sparse.csr_array(np.array(rows, float)) for rows in ([[1, 1, 1, 0]], [[0, 1, 0, 1]]))
    assert values_of(set_ratios(chosen, truth)) == {"jaccard": 1 / 4, "f1": 2 / 5, "set_size": 3, "real_set_size": 2}
    assert interaction_rate(chosen, sparse.csr_array(([1, 1], ([0, 1], [1, 0])), (4, 4))).value == 1 / 3
    assert summed_precisions(np.array([[0.9, 0.8, 0.7, 0.6]]), truth).tolist() == [1 / 2 + 2 / 4]
    error, bins = calibration(np.array([[0.95, 0.95, 0.25, -np.inf]]), np.array([[True, False, False, False]]))
    assert error == pytest.approx((0.9 + 0.25) / 3)
    assert [row["hit_rate"] for row in bins] == [0, 0.5]


def classed(histories):
    """Code 0 is a diagnosis and 1 a procedure. Drug 2 has two classes, 3 shares one of them, and 4 has none."""
    cohort = cohort_of(histories, [[]] * 5, ["diagnosis", "procedure", *["medication"] * 3])
    rows = [("002", "A01A"), ("002", "B01A"), ("002", "B01AC"), ("003", "B01A")]
    classes = pd.DataFrame([("icd9cm", drug, code, code, []) for drug, code in rows], columns=CLASS_COLUMNS)
    return replace(cohort, classes=classes)


def codes_of(cohort):
    return [set(cohort.codes["code"][row > 0]) for row in cohort.records.toarray()]


def test_a_drug_counts_under_each_class_and_one_with_none_stays():
    cohort = shaped(classed([[[0, 2, 3], [4]]]), Design(drug_level="atc3"))
    assert codes_of(cohort) == [{"000", "A01A", "B01A"}, {"004"}]
    assert cohort.records.max() == 1
    assert "2 drugs have a class. 1 (1 records) have several" in cohort.notes[0]
    assert codes_of(shaped(classed([[[2, 3]]]), Design(drug_level="atc4"))) == [{"B01AC", "003"}]
    with pytest.raises(RunError, match="kg load drug-map"):
        shaped(pharmacy().people, Design(drug_level="atc3"))


def test_safedrugs_rules_keep_whole_visits_of_patients_who_return():
    cohort = shaped(classed([[[0, 1, 3, 4], [0, 3], [0, 1, 4]], [[0, 1, 3]]]), Design(rules="safedrug"))
    assert (cohort.patients, codes_of(cohort)) == (["p0"], [{"000", "001", "B01A"}])
    assert "1 patients (6,350), 1 visits (15,032)" in cohort.notes[-1]

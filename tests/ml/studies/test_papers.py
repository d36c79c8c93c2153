from dataclasses import replace

import numpy as np
import pytest

from ml.errors import RunError
from ml.experiment import Experiment
from ml.studies.papers import PAPERS, har, published
from ml.studies.papers.protocol import Budget, objection_to
from ml.studies.results import Result
from ml.tasks import Fold
from tests.ml.worlds import World, clustered_world, cohort_of, random_world


def cells(table):
    return {(cell.row, cell.column): cell for cell in table.cells}


def test_hars_cohort_has_only_mapped_diagnoses_and_returning_patients():
    patients = [[[0, 1], [1], [0, 2, 3]], [[0], [1, 3]], [[2], [2]]]
    cohort = cohort_of(patients, [["a"], [], ["b"], ["c"]], ["diagnosis"] * 3 + ["medication"])
    kept = har.har_cohort(cohort)
    assert (kept.patients, kept.visits) == (["p0", "p2"], ["v0", "v2", "v5", "v6"])
    assert [np.flatnonzero(row).tolist() for row in kept.records.toarray()] == [[0], [0, 2], [2], [2]]
    mixed = replace(cohort, codes=cohort.codes.assign(system=["icd9cm", "icd9cm", "icd10cm", "drug"]))
    assert har.har_cohort(mixed, only_icd9=True).visits == ["v0", "v2"]


def test_table_2_trains_nothing(lab_of, tmp_path):
    result = PAPERS["har"](lab_of(clustered_world(30)), Budget(), ["2"])
    [table] = result.tables
    assert [(cell.ours, cell.published) for cell in table.cells[:2]] == [(30, 7177), (90, 19203)]
    assert [cell.ours for cell in table.cells[3:]] == [3, 3, 4, 4]
    assert not list(tmp_path.iterdir())
    assert not result.comparable
    assert "not comparable: generated is not the paper's MIMIC-III" in result.notes[0]


def test_every_table_of_har_is_filled_and_shares_its_runs(lab_of, tmp_path):
    world = random_world(patients=24)
    result = PAPERS["har"](lab_of(world), Budget(epochs=1), [])
    tables = {table.name: cells(table) for table in result.tables}
    assert {name: len(table) for name, table in tables.items()} == {
        "2": 7, "3": 12 * 6, "4": 12 * 6, "5": 5 * 4, "6": 8 * 8, "lambda": 11 * 2,
    }  # fmt: skip
    assert len(list(tmp_path.iterdir())) == 12 + 4 + 6 * 4 - 3 + 10
    for same in (
        [tables["3"]["HAR-LSTM", "precision@20"], tables["5"]["HAR", "precision@20"]],
        [tables["4"]["RETAIN", "overall"], tables["6"]["Vanilla", "RETAIN accuracy@20"]],
        [tables["5"]["MedPath", "accuracy@20"], tables["6"]["MedPath", "LSTM accuracy@20"]],
    ):
        assert len({(cell.ours, cell.published) for cell in same}) == 1

    lab = lab_of(World(har.har_cohort(world.people), world.messages))
    [run] = lab.attempt([Experiment("har", preset="paper", changes={"epochs": 1, "backbone": "raim"})], Fold.TEST)
    assert isinstance(run, Result)
    assert lab.trained == 0
    assert tables["3"]["HAR-RAIM", "precision@10"].ours == pytest.approx(100 * run.value("precision@10"))


def test_the_published_means_agree_with_their_rows():
    for table in published.HAR_TABLE_3.values():
        assert [np.mean(row[:5]) for row in table.values()] == pytest.approx([r[5] for r in table.values()], abs=0.03)


def test_only_the_whole_protocol_on_a_like_cohort_is_comparable():
    assert objection_to("mine", "theirs", [("patients", 7000, 7177)], Budget()) is None
    assert "3,000 codes for 1,086" in objection_to("mine", "theirs", [("codes", 3000, 1086)], Budget())
    assert "--epochs" in objection_to("mine", "theirs", [("patients", 7000, 7177)], Budget(epochs=3))


def test_mistakes_are_named(lab_of):
    with pytest.raises(RunError, match=r"--table cannot be '7'\. Choose from: 2, 3, 4, 5, 6, lambda"):
        PAPERS["har"](lab_of(random_world()), Budget(), ["7"])
    with pytest.raises(RunError, match="map to a concept, and generated has none"):
        PAPERS["har"](lab_of(World(cohort_of([[[0], [0]]], [[]]), [])), Budget(), [])

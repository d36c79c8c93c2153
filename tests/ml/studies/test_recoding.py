"""A hospital changes from ICD-9 to ICD-10. An old diagnosis under its new code is no gain of the graph's."""

from dataclasses import replace

import numpy as np
import pytest

from ml.bridge import with_groups
from ml.design import Design
from ml.experiment import Experiment
from ml.studies.comparison import compare
from ml.studies.lineup import Lineup
from tests.ml.studies.planted import QUICK_HAR
from tests.ml.worlds import World, cohort_of

RECODED = {
    "401.9": "I10", "428.0": "I50.9", "250.00": "E11.9", "584.9": "N17.9", "585.9": "N18.9", "486": "J18.9",
    "427.31": "I48.91", "530.81": "K21.9", "244.9": "E03.9", "599.0": "N39.0", "285.9": "D64.9", "274.9": "M10.9",
}  # fmt: skip
UNRELATED = ["R51.9", "L03.90", "H10.9", "B35.3", "J00", "S93.409A"]


class Hospital(World):
    def cohort(self, level="given"):
        return with_groups(self.people, level)


def hospital():
    """A second visit has the first one's diagnosis, recoded, and one at random. The graph joins each pair of codes."""
    random, count, codes = np.random.default_rng(0), len(RECODED), [*RECODED, *RECODED.values(), *UNRELATED]
    histories = [
        [[old], [count + old, random.integers(2 * count, len(codes))]] for old in random.integers(count, size=300)
    ]
    people = cohort_of(histories, [[code] for code in codes])
    table = people.codes.assign(system=["icd9cm"] * count + ["icd10cm"] * (len(codes) - count), code=codes)
    messages = [one for old, new in RECODED.items() for one in ((old, "ISA", new, False), (new, "ISA", old, True))]
    return Hospital(replace(people, codes=table), messages)


@pytest.mark.parametrize("level", ["given", "category", "ccs"])
def test_only_the_unrelated_diagnosis_is_new(level):
    task = Experiment("history", design=Design(diagnosis_level=level)).split(hospital())
    firsts = task.cohort.first_visits
    labels, repeated = task.labels[firsts], task.labels[firsts].multiply(task.history[firsts])
    assert (set(labels.sum(axis=1)), set(repeated.sum(axis=1))) == ({2}, {1})


def test_compare_does_not_credit_it_to_the_graph(lab_of):
    result = compare(lab_of(hospital()), Lineup.of({"har": QUICK_HAR}), 3)
    assert [one.effect for one in result.findings if "new" in one.scope] not in ([], ["helped"])

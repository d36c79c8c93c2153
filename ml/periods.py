"""The split by time: test on the patients who enter last, and learn only from what happened before that."""

import numpy as np

from ml.cohort import Cohort
from ml.errors import RunError

_BEFORE_TEST = 0.8


def enters_late(cohort: Cohort) -> np.ndarray:
    """For each patient, whether their index visit is in the test period."""
    return np.asarray(cohort.times[cohort.index_visits] >= _start_of_test(cohort))


def cut_at_test_period(cohort: Cohort) -> Cohort:
    start, is_late = _start_of_test(cohort), enters_late(cohort)
    if is_late.all():
        raise RunError(
            f"Most patients of {cohort.name} enter at the same time, so it cannot be split by time. Its times may only "
            "order each patient's own visits. Leave out --split, or give a file."
        )
    stays = np.repeat(is_late, cohort.visit_counts) | (cohort.times < start)
    shown = np.datetime64(int(start), "D") if cohort.is_dated else f"{start:g}"
    notes = [
        f"The {is_late.sum():,} patients who enter from {shown} on are for test. "
        f"The others' {np.count_nonzero(~stays):,} visits from then on are left out."
    ]
    if cohort.has_shifted_dates:
        notes.append(
            "These dates are shifted for each patient, as in MIMIC, and do not order one patient against another. "
            "So this split is in effect random. For MIMIC-IV, make a split file from anchor_year_group."
        )
    return cohort.with_visits(np.flatnonzero(stays)).noting(*notes)


def _start_of_test(cohort: Cohort) -> float:
    return float(np.quantile(cohort.times[cohort.index_visits], _BEFORE_TEST, method="higher"))

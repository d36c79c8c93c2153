"""Age and sex, as inputs and as subgroups."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from ml.arrays import incidence
from ml.cohort import Cohort
from ml.errors import RunError

KIND = "demographic"
_DECADES = range(0, 100, 10)
"""The last band is open, since MIMIC hides ages over 89."""
_BANDS = (0, 18, 45, 65, 80, 90)


def with_demographics(cohort: Cohort) -> Cohort:
    """Each visit gains a code for its decade of age and one for the patient's sex, which a model reads like any."""
    values = pd.concat({"age": _in_bands(cohort, list(_DECADES)), "sex": _sexes(cohort)}).dropna().astype(str)
    if values.empty:
        raise RunError(
            f"{cohort.name} has no ages or sexes, and --demographics needs them. Add the columns age and sex."
        )
    systems, visits = (values.index.get_level_values(level) for level in (0, 1))
    places, distinct = pd.MultiIndex.from_arrays([systems, values]).factorize(sort=True)
    added = pd.DataFrame([(KIND, *pair, " ".join(pair), []) for pair in distinct])
    codes = pd.concat([cohort.codes, added.set_axis(["kind", "system", "code", "name", "concepts"], axis=1)])
    old, size = np.arange(len(cohort.codes)), len(codes)
    becomes = incidence(old, old, (len(old), size))
    interactions = sparse.csr_array(becomes.T @ cohort.interactions @ becomes, dtype=np.int8)
    wider = cohort.relabelled(codes.reset_index(drop=True), becomes, interactions)
    return replace(wider, records=wider.records + incidence(visits.to_numpy(), len(old) + places, wider.records.shape))


def subgroups(cohort: Cohort) -> dict[str, np.ndarray]:
    """By name, the visits of each sex and of each band of age."""
    columns = {"sex": _sexes(cohort).astype("category"), "age": _in_bands(cohort, list(_BANDS))}
    return {
        f"{what} {value}": (column == value).to_numpy()
        for what, column in columns.items()
        for value in column.cat.remove_unused_categories().cat.categories
    }


def _in_bands(cohort: Cohort, starts: list[int]) -> pd.Series:
    names = [*(f"{start}-{stop - 1}" for start, stop in pairwise(starts)), f"{starts[-1]}+"]
    return pd.cut(pd.Series(cohort.fact("age"), dtype=float), [*starts, np.inf], right=False, labels=names)


def _sexes(cohort: Cohort) -> pd.Series:
    return pd.Series(cohort.fact("sex"), dtype=object).replace("", None)

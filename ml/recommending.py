"""Drugs for a made-up visit that has only some conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ml import checkpoint
from ml.cohort import CODE_KEY, Cohort
from ml.errors import RunError
from ml.explaining import Explanation, explain
from ml.runs import Run

_NO_TIME = -1e15
"""So far from any training time that a model reads it as none."""


def recommend_for(run: Run, codes: Sequence[Mapping[str, Any]], top: int = 10, limit: float = 1) -> Explanation:
    """`codes` have the kind, system, code and name of labels that the run knows."""
    if run.config["task"] == "diagnosis":
        raise RunError(f"Run {run.name} predicts diagnoses. Name one from `kg train diffkg`.")
    if not codes:
        raise RunError(f"Run {run.name} has seen none of these conditions, so it has nothing to go on.")
    table = pd.DataFrame(codes)[[*CODE_KEY, "name"]].drop_duplicates(CODE_KEY, ignore_index=True)
    records, none = sparse.csr_array(np.ones((1, len(table)), np.float32)), sparse.csr_array((len(table),) * 2)
    visit = Cohort("typed", ["typed"], np.ones(1, np.int64), ["typed"], table, records, np.array([_NO_TIME]), none)
    found = explain(
        run.name, checkpoint.restore_as_labelled(run, visit), checkpoint.caution(run), top, limit, "medication"
    )
    return replace(found, visits=[])

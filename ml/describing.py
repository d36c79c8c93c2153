"""A cohort's table of characteristics, and who of it is lost to follow-up."""

import numpy as np
import pandas as pd

from ml.arrays import owners
from ml.cohort import Cohort
from ml.demographics import KIND, subgroups


def characteristics(cohort: Cohort, smallest: int = 0) -> dict[str, str]:
    """Age is that at the index visit. A count of patients below `smallest` is hidden."""
    entries, patients = cohort.index_visits, len(cohort.patients)
    rows = {"patients": f"{patients:,}", "visits": f"{len(cohort.visits):,}"}
    if earlier := int(cohort.fact("before_index").sum()):
        rows["visits before the index visit"] = f"{earlier:,}"
    kinds = [kind for kind in cohort.codes["kind"].unique() if kind != KIND]
    sizes = {"visits a patient": cohort.visit_counts, "age": cohort.fact("age")[entries]}
    sizes |= {f"{kind} codes a visit": cohort.records_of(kind).sum(axis=1) for kind in kinds}
    for name, values in sizes.items():
        if not (known := pd.Series(values, dtype=float).dropna()).empty:
            rows[f"{name}, median (quartiles)"] = "{:g} ({:g} to {:g})".format(
                *known.quantile([0.5, 0.25, 0.75]).round(1)
            )
    counts = {name: int(visits[entries].sum()) for name, visits in subgroups(cohort).items()}
    counts |= {name.replace("_", " "): count for name, count in follow_up(cohort).items() if count is not None}
    shown = {
        name: f"under {smallest}" if 0 < count < smallest else f"{count:,} ({count / patients:.0%})"
        for name, count in counts.items()
    }
    return rows | {name: text for name, text in shown.items() if name not in rows}


def follow_up(cohort: Cohort) -> dict[str, int | None]:
    """Counts of patients. Those of deaths are None where the cohort records none."""
    is_case = (np.diff(cohort.following.indptr) > 0) & ~cohort.fact("before_index")
    is_lost = np.bincount(owners(cohort.visit_counts), is_case) == 0
    deaths = cohort.fact("died")[cohort.first_visits].astype(float)
    lasts = cohort.times[cohort.first_visits + cohort.visit_counts - 1]
    died, died_soon = np.isfinite(deaths), deaths <= lasts + (cohort.horizon or np.inf)
    return {
        "patients": len(is_lost),
        "no_follow_up": int(is_lost.sum()),
        "died": int(died.sum()) if died.any() else None,
        "died_with_no_follow_up": int((is_lost & died_soon).sum()) if died.any() else None,
    }


def follow_up_note(cohort: Cohort) -> str:
    counts, within = follow_up(cohort), " within the horizon" if cohort.horizon else ""
    if not counts["no_follow_up"]:
        return f"Every patient has a later visit{within}."
    deaths = (
        "No deaths are recorded."
        if counts["died"] is None
        else f"Of them {counts['died_with_no_follow_up']:,} died{within}; {counts['died']:,} died in all."
    )
    return (
        f"{counts['no_follow_up']:,} of {counts['patients']:,} patients have no later visit{within}, so the figures "
        f"say nothing of them. {deaths}"
    )

"""Turn a cohort as it was loaded into the one that a design asks for."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ml.arrays import incidence, row_means
from ml.cohort import CODE_KEY, SEVERITIES, Cohort
from ml.demographics import with_demographics
from ml.design import Design
from ml.diagnosis_groups import in_diagnosis_groups
from ml.errors import RunError
from ml.periods import cut_at_test_period

_SAFEDRUG_MOST = {"diagnosis": 2000, "medication": 300}
_SAFEDRUG_COUNTS = {"patients": 6350, "visits": 15032, "diagnosis": 1958, "procedure": 1430, "medication": 112}
_CLASS_LENGTHS = {"atc3": 4, "atc4": 5}


def shaped(cohort: Cohort, design: Design) -> Cohort:
    """Narrowed and labelled."""
    if design.diagnosis_level != "given" and cohort.groups.empty:
        raise RunError(f"{cohort.name} has no ICD diagnoses to put into groups. Leave out --diagnosis-level.")
    cohort = in_diagnosis_groups(cohort, design.diagnosis_level)
    if design.label_level != "given":
        if not _memberships(cohort, design.label_level).size:
            raise RunError(f"No drug of {cohort.name} has an ATC class. Load a map with `kg load drug-map`.")
        cohort = in_classes(cohort, design.label_level)
    else:
        cohort = replace(cohort, classes=cohort.classes[:0])
    cohort = _by_safedrug_rules(cohort) if design.rules == "safedrug" else cohort
    cohort = cut_at_test_period(cohort) if design.split == "time" else cohort
    return _with_inputs(cohort, design)


def labelled(cohort: Cohort, design: Design) -> Cohort:
    """For patients that a run has not seen: the same labels and inputs, and nobody left out."""
    cohort = in_diagnosis_groups(cohort, design.diagnosis_level)
    return _with_inputs(cohort if design.label_level == "given" else in_classes(cohort, design.label_level), design)


def _with_inputs(cohort: Cohort, design: Design) -> Cohort:
    if design.horizon and not cohort.is_dated:
        cohort = cohort.noting(f"The times of {cohort.name} are plain numbers, so the horizon is in their unit.")
    return replace(with_demographics(cohort) if design.demographics else cohort, horizon=design.horizon)


def in_classes(cohort: Cohort, level: str) -> Cohort:
    """A drug counts under each of its classes. One with none stays as it is."""
    members = _memberships(cohort, level)
    others = cohort.codes.assign(drug=np.arange(len(cohort.codes))).drop(index=members["drug"])
    rows = pd.concat([others, members])
    codes = rows.drop_duplicates(CODE_KEY).sort_values(CODE_KEY, ignore_index=True).drop(columns="drug")
    places = pd.MultiIndex.from_frame(codes[CODE_KEY]).get_indexer(pd.MultiIndex.from_frame(rows[CODE_KEY]))
    becomes = incidence(rows["drug"].to_numpy(np.int64), places, (len(cohort.codes), len(codes)))

    uses, classes = cohort.records.sum(axis=0), members["drug"].value_counts()
    several, none = classes.index[classes > 1], others["drug"][others["kind"] == "medication"]
    note = (
        f"At {level}, {len(classes):,} drugs have a class. {len(several):,} ({uses[several].sum():,.0f} records) "
        f"have several, and count under each. {len(none):,} drugs ({uses[none].sum():,.0f} records) have none, "
        "and stay labels of their own."
    )
    return cohort.relabelled(codes, becomes, _between_classes(cohort.interactions, becomes)).noting(note)


def _memberships(cohort: Cohort, level: str) -> pd.DataFrame:
    """A row for each drug and class, laid out as a code. A drug that is given as a class is its own."""
    codes = cohort.codes.assign(drug=np.arange(len(cohort.codes)))
    own = codes[(codes["system"] == "atc") & (codes["code"].str.len() == _CLASS_LENGTHS[level])]
    drugs = codes[codes["kind"] == "medication"][["system", "code", "drug"]]
    classes = drugs.set_axis(["drug_system", "drug_code", "drug"], axis=1).merge(cohort.classes)
    classes = classes[classes["code"].map(len) == _CLASS_LENGTHS[level]].assign(kind="medication", system="atc")
    return pd.concat([own, classes])[[*CODE_KEY, "name", "concepts", "drug"]].drop_duplicates(["drug", "code"])


def _between_classes(severities: sparse.csr_array, becomes: sparse.csr_array) -> sparse.csr_array:
    """Two classes get the severity that at least half of the pairs of their listed drugs reach.

    Were one pair enough, nearly all classes would interact.
    """
    is_listed = sparse.diags_array((np.diff(severities.indptr) > 0).astype(np.float32))
    mean = row_means((is_listed @ becomes).T.tocsr())
    reached = [mean @ (severities > level).astype(np.float32) @ mean.T > 0.499 for level in range(len(SEVERITIES))]
    above = sparse.triu(sum(part.astype(np.int8) for part in reached), 1)
    return (above + above.T).tocsr()


def _by_safedrug_rules(cohort: Cohort) -> Cohort:
    kinds, is_class = cohort.codes["kind"].to_numpy(), (cohort.codes["system"] == "atc").to_numpy()
    returning = np.add.reduceat(np.diff(cohort.records_of("medication").indptr) > 0, cohort.first_visits) > 1
    in_play = np.repeat(returning, cohort.visit_counts)
    uses = pd.Series(cohort.records.sum(axis=0) * (is_class | (kinds != "medication")))
    places = uses.groupby(kinds).rank(method="first", ascending=False)
    stays = (uses > 0) & ~(places > pd.Series(kinds).map(_SAFEDRUG_MOST))
    cohort = replace(cohort, records=(cohort.records @ sparse.diags_array(stays.to_numpy(np.float32))).tocsr())
    for kind in ("diagnosis", "procedure", "medication"):
        in_play &= np.diff(cohort.records_of(kind).indptr) > 0
    if not in_play.any():
        raise RunError(
            f"SafeDrug's rules leave nothing of {cohort.name}: they need patients with two visits, and visits with "
            "diagnoses, procedures and drugs. Leave out --rules."
        )
    cohort = cohort.with_visits(np.flatnonzero(in_play))
    counts = pd.Series(kinds[np.unique(cohort.records.indices)]).value_counts().to_dict()
    counts |= {"patients": len(cohort.patients), "visits": len(cohort.visits)}
    listed = ", ".join(
        f"{counts[what]:,} {what}{' codes' * (what in kinds)} ({published:,})"
        for what, published in _SAFEDRUG_COUNTS.items()
    )
    note = f"SafeDrug's rules drop drugs with no class, and leave {listed}. In brackets: published, on all MIMIC-III."
    return cohort.noting(note)

"""Diagnoses as categories or CCS classes, and as the other ICD version would have them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ml.arrays import incidence
from ml.cohort import CODE_KEY, Cohort


def in_diagnosis_groups(cohort: Cohort, level: str) -> Cohort:
    """A diagnosis with no label among the cohort's `groups` stays as it is. A label has all its codes' concepts."""
    if cohort.groups.empty:
        return cohort
    old = cohort.codes.assign(place=np.arange(len(cohort.codes)), uses=cohort.records.sum(axis=0), recoded=False)
    moves = old[old["kind"] == "diagnosis"].drop(columns="recoded").merge(cohort.groups, on=["system", "code"])
    name = moves["name_y"].fillna(moves["label_code"] + ", such as " + moves["name_x"])
    name = name.mask(moves["code"] == moves["label_code"], moves["name_x"])
    moves = moves.assign(system=moves["label_system"], code=moves["label_code"], name=name)
    stays = old.drop(index=moves["place"][~moves["recoded"]])
    rows = pd.concat([stays, moves]).sort_values(["recoded", "uses"], ascending=[True, False], kind="stable")
    rows["concepts"] = [
        [] if recoded else found for recoded, found in zip(rows["recoded"], rows["concepts"], strict=True)
    ]
    labels = rows.groupby(CODE_KEY)
    codes = labels.agg(name=("name", "first"), concepts=("concepts", lambda lists: sorted(set().union(*lists))))
    places, olds, is_recoded = labels.ngroup().to_numpy(), rows["place"].to_numpy(), rows["recoded"].to_numpy(bool)
    becomes, recodes = (
        incidence(olds[part], places[part], (len(old), len(codes))) for part in (~is_recoded, is_recoded)
    )

    interactions = sparse.csr_array(becomes.T @ cohort.interactions @ becomes, dtype=np.int8)
    grouped = cohort.relabelled(codes.reset_index(), becomes, interactions)
    grouped = replace(grouped, recodings=(cohort.records @ recodes).sign() if recodes.nnz else None)
    if level == "given":
        return grouped
    left, placed = stays[stays["kind"] == "diagnosis"], moves[~moves["recoded"]]
    note = f"At the level {level}, {len(placed):,} diagnoses become {len(placed.groupby(['system', 'code'])):,} labels."
    if len(left):
        note += f" {len(left):,} ({left['uses'].sum():,.0f} records) have none, and stay labels of their own."
    return grouped.noting(note)

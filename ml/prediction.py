"""Score new patients with a saved run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ml import checkpoint
from ml.cohort import Cohort
from ml.ranked import ranked_table
from ml.report import UNCHECKED
from ml.runs import Run
from ml.tasks import Task, VisitTask

_EXAMPLES = 5


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame
    """patient, rank, system, code, name, score, chosen, and for medication interacts_with"""
    counts: dict[str, int]
    notes: list[str]


def predict(run: Run, strangers: Cohort, top: int = 20, interaction_limit: float = 1) -> Prediction:
    """One ranking a patient: the diagnoses after their last visit, the drugs of that visit, or their other codes."""
    model, caution = checkpoint.restore_for(run, strangers), checkpoint.caution(run)
    task, cohort = model.task, model.task.cohort
    is_last = cohort.previous.sum(axis=0) == 0 if isinstance(task, VisitTask) else None
    ranked = ranked_table(model, np.arange(len(cohort.patients)), top, caution, interaction_limit, only=is_last)
    codes = cohort.codes[["system", "code", "name"]].iloc[ranked["code"]].set_axis(ranked.index)
    patients = pd.Index(cohort.patients)[task.owners(ranked["case"].to_numpy())]
    table = ranked.assign(patient=patients, **codes, chosen=ranked["chosen"].astype(int) if caution else 0)
    columns = ["patient", "rank", "system", "code", "name", "score", "chosen"]
    counts, notes = unseen(task)
    if caution and task.severities.nnz:
        counts["patients_with_interactions"] = table["patient"][table["interacts_with"].notna()].nunique()
        notes.append(f"{counts['patients_with_interactions']:,} chosen sets hold drugs that interact (interacts_with).")
    elif caution:
        notes.append(UNCHECKED)
    table = table[[*columns, "interacts_with"] if caution else columns].reset_index(drop=True)
    return Prediction(table, {"patients": len(cohort.patients), **counts}, [*strangers.notes, *notes])


def unseen(task: Task) -> tuple[dict[str, int], list[str]]:
    cohort = task.cohort
    uses = cohort.records.sum(axis=0).astype(np.int64)
    uses[task.readable] = 0
    known = np.add.reduceat(np.diff(cohort.records[:, task.readable].indptr), cohort.first_visits)
    codes, records, blank = np.count_nonzero(uses), int(uses.sum()), np.count_nonzero(known == 0)
    notes = []
    if codes:
        commonest = cohort.codes.iloc[np.argsort(-uses, kind="stable")[: min(codes, _EXAMPLES)]]
        listed = ", ".join(commonest["system"] + " " + commonest["code"])
        notes.append(f"Passed over {codes:,} codes ({records:,} records) that the run has not seen, such as {listed}.")
    if blank:
        notes.append(f"{blank:,} patients have no code that the run knows, so their rankings say nothing about them.")
    return {"unseen_codes": int(codes), "unseen_records": records, "patients_with_no_known_code": int(blank)}, notes

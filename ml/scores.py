"""Test scores as a Parquet file: a run's going out, and an outside model's coming in.

A row has patient, visit (none for top-N), system, code, score and label. A label that cannot be predicted has no score.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch import Tensor

from ml.arrays import Indices
from ml.errors import RunError
from ml.evaluation import scored
from ml.files import draft_of
from ml.knowledge import Knowledge
from ml.models.model import Model, Settings
from ml.tasks import Fold, Medication, Task, VisitTask
from ml.trainer import Progress, silent

_TEXT = pa.dictionary(pa.int32(), pa.string())
_SCHEMA = pa.schema(
    dict.fromkeys(["patient", "visit", "system", "code"], _TEXT) | {"score": "float32", "label": "int8"}
)
_SAME_DESIGN = "Score the cases and codes that `kg scores` writes for a run with the same options."


def write_scores(model: Model, file: Path, progress: Progress = silent) -> int:
    """Returns the number of rows."""
    task, cohort, written = model.task, model.task.cohort, 0
    truth = task.truth(Fold.TEST)
    with draft_of(file) as draft, pq.ParquetWriter(draft, _SCHEMA, compression="zstd", store_schema=False) as writer:
        for cases, scores in scored(model, task.patients(Fold.TEST), Fold.TEST):
            counted = np.diff(truth.indptr)[cases] > 0
            cases, labels = cases[counted], truth[cases[counted]].toarray().astype(np.int8)
            values = np.full(labels.shape, -np.inf, np.float32)
            values[:, task.vocabulary] = scores.numpy(force=True)[counted]
            rows, codes = np.nonzero(np.isfinite(values) | (labels > 0))
            patients = [cohort.patients[patient] for patient in task.owners(cases)]
            visits = [cohort.visits[case] if isinstance(task, VisitTask) else None for case in cases]
            texts = [(patients, rows), (visits, rows), (cohort.codes["system"], codes), (cohort.codes["code"], codes)]
            columns = [pa.array(list(names), pa.string()).dictionary_encode().take(places) for names, places in texts]
            score = pa.array(values[rows, codes], mask=np.isinf(values[rows, codes]))
            writer.write_table(pa.table([*columns, score, labels[rows, codes]], schema=_SCHEMA))
            progress("Writing scores", written := written + len(rows), None)
    return written


class OutsideModel(Model):
    """The scores of a file, for the task's test cases. A code with no score is not ranked."""

    def __init__(self, task: Task, file: Path) -> None:
        self._cases = task.cases(task.patients(Fold.TEST))
        try:
            table = _read(task, self._cases, file)
        except (OSError, pa.ArrowException) as error:
            raise RunError(f"Cannot read {file} as Parquet: {error}") from error
        vocabulary = np.flatnonzero(np.isfinite(table).any(axis=0))
        self._table = table[:, vocabulary]
        if isinstance(task, Medication):
            if (self._table > 1).any() or (self._table[np.isfinite(self._table)] < 0).any():
                raise RunError(f"{file}: sets of drugs are chosen by probability, so scores must be from 0 to 1.")
            self._table = self._table.clip(min=0)
        super().__init__(replace(task, vocabulary=vocabulary), Knowledge.around([[]] * len(vocabulary), []), Settings())

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        for patients in batches:
            yield torch.from_numpy(self._table[np.searchsorted(self._cases, self.task.cases(patients))])


def _read(task: Task, cases: Indices, file: Path) -> np.ndarray:
    """cases x all codes. Rows of other cases are passed over, so a file may score everyone."""
    cohort, truth = task.cohort, task.truth(Fold.TEST)[cases]
    key, ids = ("visit", cohort.visits) if isinstance(task, VisitTask) else ("patient", cohort.patients)
    case_ids, keys = pd.Index(ids)[cases], pd.Index(cohort.codes["system"] + " " + cohort.codes["code"])
    # One system may serve two kinds of code. The labels' kind then comes first.
    by_use = np.argsort(-truth.sum(axis=0), kind="stable")
    by_use = by_use[~keys[by_use].duplicated()]
    table = np.full(truth.shape, np.nan, np.float32)
    with pq.ParquetFile(file) as parquet:
        headings = {name.strip().lower(): name for name in parquet.schema_arrow.names}
        if missing := [name for name in (key, "system", "code", "score") if name not in headings]:
            raise RunError(f"{file} has no column {', '.join(missing)}. {_SAME_DESIGN}")
        for batch in parquet.iter_batches(2**20):
            texts = {name: batch[headings[name]].cast(pa.string()).to_pandas() for name in (key, "system", "code")}
            rows, names = case_ids.get_indexer(texts[key]), texts["system"] + " " + texts["code"]
            is_test, places = rows >= 0, keys[by_use].get_indexer(names)
            if (unknown := is_test & (places < 0)).any():
                raise RunError(
                    f"{file} scores {names[unknown].iloc[0]}, which is no code of this study. {_SAME_DESIGN}"
                )
            rows, codes = rows[is_test], by_use[places[is_test]]
            numbers = {
                name: batch[headings[name]].cast(pa.float32()).to_numpy(zero_copy_only=False)[is_test]
                for name in headings.keys() & {"score", "label"}
            }
            if "label" in numbers and len(rows) and (numbers["label"] != truth[rows, codes]).any():
                raise RunError(f"The labels of {file} are not those of this study. {_SAME_DESIGN}")
            if np.isfinite(table[rows, codes]).any() or pd.Index(rows * table.shape[1] + codes).has_duplicates:
                raise RunError(f"{file} scores one code twice for one {key}. Keep one row of each.")
            table[rows, codes] = numbers["score"]
    is_unscored = np.isnan(table).all(axis=1) & (np.diff(truth.indptr) > 0)
    if is_unscored.any():
        raise RunError(
            f"{file} has no score for {is_unscored.sum():,} test {key}s, such as {case_ids[is_unscored][0]}. "
            + _SAME_DESIGN
        )
    return np.nan_to_num(table, copy=False, nan=-np.inf, neginf=-np.inf)

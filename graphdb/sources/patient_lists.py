"""Small tables that list patients: to choose a cohort, or to split one."""

from pathlib import Path

import pandas as pd

from graphdb.errors import GraphError
from graphdb.sources.cohort import clean_ids
from graphdb.sources.stage import open_stage
from graphdb.sources.tables import Layout, fitting_layout

_FOLDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev", "tuning"], "validation"),
    **dict.fromkeys(["test", "testing", "held_out"], "test"),
}
_AS_IN_MIMIC = {"patient": "subject_id", "visit": "hadm_id"}
_NAMINGS: list[dict[str, str]] = [{}, _AS_IN_MIMIC, {"fold": "split"}, _AS_IN_MIMIC | {"fold": "split"}]


def read_patients(file: Path) -> pd.DataFrame:
    """patient, and visit where the file has one."""
    return _read(file, ("patient",), ("visit",))


def read_split(file: Path) -> dict[str, str]:
    """Each patient's fold: train, validation or test."""
    rows = _read(file, ("patient", "fold"))
    folds = rows["fold"].str.lower().map(_FOLDS)
    if folds.isna().any():
        line, given = rows[folds.isna()].iloc[0][["line", "fold"]]
        raise GraphError(f"{file}, line {line}: the fold must be train, validation or test, not {given!r}.")
    rows = rows.assign(fold=folds).drop_duplicates(["patient", "fold"])
    if (twice := rows["patient"].duplicated()).any():
        line, patient = rows[twice].iloc[0][["line", "patient"]]
        raise GraphError(f"{file}, line {line}: patient {patient} is in two folds. Keep one.")
    return dict(zip(rows["patient"], rows["fold"], strict=True))


def _read(file: Path, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> pd.DataFrame:
    """Any row that cannot be used is an error, since it would silently change who is studied."""
    if not file.is_file():
        raise GraphError(f"{file} does not exist. Check the path.")
    with open_stage() as stage:
        stage.read("given", file, fitting_layout(file, [Layout(required, optional, own_names=own) for own in _NAMINGS]))
        stage.reject_empty("given", *required)
        clean_ids(stage, "given", "patient")
        for fault in stage.table("FROM rejected ORDER BY line LIMIT 1").to_pylist():
            raise GraphError(f"{file}, line {fault['line']}: {fault['reason']}. Mend or delete that row.")
        rows = stage.table("FROM given ORDER BY line").to_pandas()
    if rows.empty:
        raise GraphError(f"{file} has no rows of data.")
    return rows.assign(**{name: rows[name].str.replace(r"^(\d+)\.0$", r"\1", regex=True) for name in optional})

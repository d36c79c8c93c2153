"""The MIMIC-III cohort that SafeDrug's pipeline leaves as three pickles."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from graphdb.errors import GraphError
from graphdb.sources.code_systems import SYSTEMS, usual_form
from graphdb.sources.codes import clean_codes
from graphdb.sources.cohort import finish_cohort
from graphdb.sources.pickles import StandIn, plain, read_pickle
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage

_RECORDS, _VOCABULARIES, _MATRIX = "records_final.pkl", "voc_final.pkl", "ddi_A_final.pkl"
_SYSTEMS = {"diag_voc": "icd9cm", "pro_voc": "icd9proc", "med_voc": "atc"}  # in the order of a visit's lists
_SAME_RUN = "Take all the files from one run of the pipeline."
MOST_ENTRIES = 50_000_000
"""Of visits and codes together. A pickle can repeat a list by reference, so the file's size is no bound."""

Vocabulary = dict[int, str]


@dataclass(frozen=True)
class SafeDrug(Source):
    """The files hold no ids or times, so a patient's id and a visit's time are their places in the lists, from 0."""

    kind = "cohort"

    @property
    def default_name(self) -> str:
        return self.path.resolve().name

    def read(self, stage: Stage) -> None:
        folder = self._folder()
        vocabularies = _read_vocabularies(folder / _VOCABULARIES)
        _stage_records(stage, folder / _RECORDS, vocabularies)
        clean_codes(stage, "given")
        if (folder / _MATRIX).exists():
            _stage_interactions(stage, folder / _MATRIX, vocabularies["atc"])
        else:
            stage.notes.append(f"There is no {_MATRIX}, so no interactions were read.")
        stage.notes.append(
            "SafeDrug's pipeline orders visits by admission id, not by time, so a visit's history may hold later "
            "visits. Use it to compare with published results, and `kg load mimic` for the true order."
        )
        finish_cohort(
            stage,
            patients="SELECT patient AS id, NULL::VARCHAR AS sex FROM stays",
            visits="SELECT id, patient, time, NULL::DOUBLE AS age FROM stays",
            records="FROM given",
        )

    def _folder(self) -> Path:
        for folder in (self.path / inner for inner in ("", "output", "data/output", "data")):
            if (folder / _RECORDS).exists() and (folder / _VOCABULARIES).exists():
                return folder
        raise GraphError(f"{self.path} lacks {_RECORDS} or {_VOCABULARIES}. Give the folder that processing.py wrote.")


def _read_vocabularies(path: Path) -> dict[str, Vocabulary]:
    stored = read_pickle(path)
    vocabularies = {}
    for key, system in _SYSTEMS.items():
        entry = stored.get(key) if isinstance(stored, dict) else None
        match entry.state if isinstance(entry, StandIn) else entry:
            case {"idx2word": dict(words)} if all(isinstance(plain(word), str | int) for word in words.values()):
                vocabularies[system] = {plain(index): str(plain(word)).strip() for index, word in words.items()}
            case _:
                raise GraphError(f"{path} has no {key} with an idx2word of codes. Give SafeDrug's own {path.name}.")
    for word in vocabularies["icd9cm"].values():
        if usual_form("icd10cm", word) and not usual_form("icd9cm", word):
            raise GraphError(
                f"{path} holds ICD-10 codes, such as {word}, and does not say which version a code like E8801 is in. "
                "Load MIMIC-IV with `kg load mimic`."
            )
    return vocabularies


def _stage_records(stage: Stage, path: Path, vocabularies: dict[str, Vocabulary]) -> None:
    """Stage `stays`, and `given` with a row for each code. A row's line is its visit's place in the file, from 1."""

    def items(value: Any, length: int | None = None) -> list[Any] | tuple[Any, ...]:
        found = plain(value)
        if not isinstance(found, list | tuple) or length not in (None, len(found)):
            raise GraphError(f"{path} must list patients, their visits, and three lists of indices for each visit.")
        return found

    patients = [items(patient) for patient in items(read_pickle(path))]
    _refuse_past_limit(path, entries := sum(map(len, patients)))
    visits = [[items(part) for part in items(visit, len(_SYSTEMS))] for patient in patients for visit in patient]
    _refuse_past_limit(path, entries + sum(len(part) for visit in visits for part in visit))
    places = [(str(at), time) for at, patient in enumerate(patients) for time in range(len(patient))]
    columns = {
        "id": pa.array([f"{patient}:{time}" for patient, time in places], pa.string()),
        "patient": pa.array([patient for patient, _ in places], pa.string()),
        "time": pa.array([time for _, time in places], pa.int64()),
        "line": np.arange(len(visits)) + 1,
    }
    for at, (system, words) in enumerate(vocabularies.items()):
        try:
            codes = [[words[plain(index)] for index in visit[at]] for visit in visits]
        except (KeyError, TypeError) as error:
            kind = SYSTEMS[system].kind
            raise GraphError(f"{path} has a {kind} index that {_VOCABULARIES} lacks. {_SAME_RUN}") from error
        columns[system] = pa.array(codes, pa.list_(pa.string()))
    stage.db.register("stays", pa.table(columns))
    stage.db.execute("CREATE TABLE given AS " + " UNION ALL ".join(
        f"SELECT line, id AS visit, '{SYSTEMS[system].kind}' AS kind, '{system}' AS system, unnest({system}) AS code "
        "FROM stays"
        for system in vocabularies
    ))  # fmt: skip
    stage.account("given", path, stage.value("SELECT count(*) FROM given"))


def _refuse_past_limit(path: Path, entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise GraphError(f"{path} holds over {MOST_ENTRIES:,} visits and codes. Load them with `kg load records`.")


def _stage_interactions(stage: Stage, path: Path, drugs: Vocabulary) -> None:
    matrix, size = plain(read_pickle(path)), len(drugs)
    if not (
        set(drugs) == set(range(size))
        and isinstance(matrix, list)
        and len(matrix) == size
        and all(isinstance(row, list) and len(row) == size for row in matrix)
        and all(isinstance(cell, int | float) for row in matrix for cell in row)
    ):
        raise GraphError(f"{path} is not a matrix of numbers for the {size} drugs of {_VOCABULARIES}. {_SAME_RUN}")
    codes = pa.array([usual_form("atc", drugs[index]) for index in range(size)], pa.string())
    one, other = np.nonzero(np.reshape(matrix, (size, size)) > 0)
    stage.db.register("pairs", pa.table({"one": codes.take(one), "other": codes.take(other)}))
    stage.db.execute("""
        CREATE TABLE interactions AS
        SELECT DISTINCT least(one, other) AS drug_a, greatest(one, other) AS drug_b, NULL::VARCHAR AS severity
        FROM pairs WHERE one <> other
    """)

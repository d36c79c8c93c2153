"""A model's rankings as a table, with the chosen drugs marked and their interactions flagged."""

import numpy as np
import pandas as pd
from scipy import sparse

from ml.arrays import Indices
from ml.evaluation import scored, top_of
from ml.metrics import NO_CODE
from ml.models.model import Model
from ml.prescribing import Caution, candidates, flags
from ml.tasks import Fold


def ranked_table(
    model: Model, patients: Indices, top: int, caution: Caution | None, limit: float, *, only: np.ndarray | None = None
) -> pd.DataFrame:
    """case, code, rank and score; for medication also chosen and interacts_with. `only` marks the cases to keep.

    A chosen drug is listed even where it ranks below `top`.
    """
    task, parts, margins = model.task, [], []
    for cases, scores in scored(model, patients, Fold.TEST):
        if only is not None:
            cases, scores = cases[only[cases]], scores[np.flatnonzero(only[cases]).tolist()]
        depth = top
        if caution:
            margins.append(candidates(scores.numpy(force=True), model.threshold))
            depth = max(top, int(np.diff(margins[-1].indptr).max()))
        _, codes, values = top_of(task, cases, scores, depth)
        rows, ranks = np.nonzero(codes != NO_CODE)
        columns = {"case": cases[rows], "code": codes[rows, ranks], "rank": ranks + 1, "score": values[rows, ranks]}
        parts.append(pd.DataFrame(columns))
    table = pd.concat(parts, ignore_index=True)
    if not caution:
        return table
    sets = caution.sets(sparse.vstack(margins, "csr"), task.severities, limit)
    rows, drugs = pd.factorize(table["case"])[0], pd.Index(task.vocabulary).get_indexer(table["code"])
    flagged = flags(sets, task.severities, task.cohort.codes["name"].iloc[task.vocabulary].tolist())
    table["chosen"] = sets[rows, drugs] > 0
    table["interacts_with"] = flagged.reindex(pd.MultiIndex.from_arrays([rows, drugs])).astype("string").array
    return table[table["chosen"] | (table["rank"] <= top)]

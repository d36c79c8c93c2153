"""Match everyday wording to diagnoses, with a small language model that runs on this machine."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from ml.errors import RunError

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REMEDY = "With the extra `lay` installed, --lay also understands everyday wording."
_LEAST_LIKENESS, _LEAST_LEAD = 0.6, 0.1
"""A match is taken only if it is this alike, and this far ahead of any other condition."""


def nearest(phrase: str, names: Sequence[str], families: Sequence[str]) -> tuple[list[int], bool]:
    """The places of the five most alike names, and whether the first is sure. Names of one family are no rivals."""
    likeness = _embedded(tuple(names)) @ _embedded((phrase,))[0]
    order = np.argsort(-likeness, kind="stable")
    rival = next((likeness[place] for place in order if families[place] != families[order[0]]), 0)
    return order[:5].tolist(), bool(likeness[order[0]] >= max(_LEAST_LIKENESS, rival + _LEAST_LEAD))


@cache
def _embedded(texts: tuple[str, ...]) -> np.ndarray:
    return np.asarray(_model().encode(list(texts), normalize_embeddings=True))


@cache
def _model() -> Any:
    if not find_spec("sentence_transformers"):
        raise RunError(
            "--lay needs the extra of that name. Install medkg[lay], or in a clone run `uv sync --extra lay`."
        )
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MODEL, device="cpu")

"""Match everyday wording to diagnoses, with a small language model that runs on this machine."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from itertools import chain
from typing import Any

import numpy as np

from ml.arrays import offsets
from ml.errors import RunError

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_LEAST_LIKENESS, _LEAST_LEAD = 0.85, 0.05
"""A match is taken only if it is this alike, and this far ahead of any other condition."""


def nearest(phrase: str, wordings: Sequence[Sequence[str]], families: Sequence[str]) -> tuple[list[int], bool]:
    """The places of the five most alike conditions, and whether the first is sure. One family's are no rivals."""
    texts, starts = tuple(chain.from_iterable(wordings)), offsets(np.array(list(map(len, wordings))))[:-1]
    likeness = np.maximum.reduceat(_embedded(texts) @ _embedded((phrase,))[0], starts)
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
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    return SentenceTransformer(MODEL, device="cpu")

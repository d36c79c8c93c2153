"""Digests of everything that decides a run's result."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch_geometric.data import Data

import ml


def digest(*values: Any) -> str:
    """By content, so it is the same in every process, and after the same data is loaded again."""
    running = hashlib.sha256()
    for part in _parts(values):
        running.update(hashlib.sha256(part).digest())
    return running.hexdigest()


@cache
def code_digest() -> str:
    """Of the code that trains and measures, so that an edit or an upgrade is never answered with old results."""
    root, studies = Path(ml.__file__).parent, Path(__file__).parent
    files = [*(path for path in sorted(root.rglob("*.py")) if studies not in path.parents), studies / "results.py"]
    return digest(torch.__version__, [path.read_text(encoding="utf-8") for path in files])


def _parts(value: Any) -> Iterator[bytes]:
    if isinstance(value, tuple):
        for item in value:
            yield from _parts(item)
    elif is_dataclass(value):
        yield from _parts(tuple((field.name, getattr(value, field.name)) for field in fields(value)))
    elif isinstance(value, Data):
        yield from _parts(tuple(sorted(value.items())))
    elif isinstance(value, pd.DataFrame):
        yield value.to_json().encode()
    elif sparse.issparse(value):
        matrix = value.tocsr().sorted_indices()
        yield from _parts((matrix.shape, matrix.indptr, matrix.indices, matrix.data))
    elif isinstance(value, np.ndarray | torch.Tensor):
        yield f"{value.dtype} {value.shape}".encode()
        yield (value.numpy() if isinstance(value, torch.Tensor) else value).tobytes()
    else:
        yield json.dumps(value, sort_keys=True).encode()

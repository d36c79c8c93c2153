"""FastRP embeddings as a starting point for a model's codes."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from ml.arrays import Indices
from ml.knowledge import Knowledge
from ml.tasks import Task

Start = Literal["random", "fastrp"]
Embed = Callable[[Indices, int, int], np.ndarray]
"""From undirected edges (2 x edges), the number of nodes and a size, to nodes x size."""
_MOST_BASKETS = 20_000


def code_starts(task: Task, knowledge: Knowledge, size: int, embed: Embed) -> np.ndarray:
    """readable codes x size, from their concepts' edges and from the training fold's records, and no other's."""
    baskets, codes, concepts = task.training_baskets[:, task.readable], len(task.readable), knowledge.graph.num_nodes
    baskets = baskets[np.random.default_rng(0).permutation(baskets.shape[0])[:_MOST_BASKETS]]
    parts = [
        np.stack(knowledge.links.nonzero()) + np.c_[[0, codes]],
        knowledge.graph.edge_index.numpy() + codes,
        np.stack(baskets.nonzero()) + np.c_[[codes + concepts, 0]],
    ]
    ends = np.unique(np.sort(np.hstack(parts), axis=0), axis=1)
    found = embed(ends, codes + concepts + baskets.shape[0], size)[:codes]
    is_reached = found.any(axis=1, keepdims=True)
    return np.asarray((found - found.mean(axis=0)) * is_reached)  # all rows share much, which tells codes nothing


@torch.no_grad()
def start_from(table: Tensor, starts: np.ndarray) -> None:
    """Replace a table's first rows, at the length that they had. A code with no edge keeps its own."""
    rows, given = table[: len(starts)], torch.from_numpy(starts).to(table)
    lengths = given.norm(dim=1, keepdim=True)
    rows.copy_(torch.where(lengths > 0, given / lengths * rows.norm(dim=1, keepdim=True), rows))

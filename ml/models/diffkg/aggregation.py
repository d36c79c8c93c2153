"""Relation-aware aggregation of the knowledge graph into items."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.utils import softmax

_SLOPE = 0.2
_RESIDUAL = 0.5


class Aggregation(nn.Module):
    """For an item i and its neighbours e by relation r:

    alpha = softmax over e of LeakyReLU(r . W [x_e || x_i])
    x_i <- Drop(Norm(x_i + sum over e of alpha x_e)), plus half of x_i as in the authors' model
    """

    def __init__(self, items: int, entities: int, relations: int, size: int, dropout: float) -> None:
        super().__init__()
        self.items = items
        self.entities = nn.Parameter(nn.init.xavier_uniform_(torch.empty(entities, size)))
        self.relations = nn.Parameter(nn.init.xavier_uniform_(torch.empty(relations, size)))
        self.pair_map = nn.Parameter(nn.init.xavier_uniform_(torch.empty(size, 2 * size)))
        self.dropout = nn.Dropout(dropout)

    def forward(self, messages: Tensor) -> Tensor:
        """From source, relation and item x edges in order of item, to items x size."""
        sources, relations, items = messages
        own = self.entities[: self.items]
        of_source, of_item = (self.relations @ self.pair_map).chunk(2, dim=1)
        # Scoring every entity under every relation is one small product, and leaves one number to fetch an edge.
        scores = _pick(self.entities @ of_source.T, sources, relations) + _pick(own @ of_item.T, items, relations)
        weights = softmax(functional.leaky_relu(scores, _SLOPE), items, num_nodes=self.items)
        starts = torch.searchsorted(items.contiguous(), torch.arange(self.items, device=items.device))
        gathered = functional.embedding_bag(sources, self.entities, starts, mode="sum", per_sample_weights=weights)
        aggregated: Tensor = self.dropout(functional.normalize(own + gathered))
        return aggregated + _RESIDUAL * own


def _pick(matrix: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """`matrix[rows, columns]`, whose own gradient is summed in an order that differs from run to run."""
    return matrix.flatten().index_select(0, rows * matrix.shape[1] + columns)

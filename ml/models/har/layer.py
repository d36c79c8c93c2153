"""One HAR layer."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.utils import softmax

from ml.models.har.plan import BLOCK, Blocks, Hop, in_blocks
from ml.models.sparse import on_device

SLOPE = 0.2


class Attention(NamedTuple):
    """Each is edges x heads."""

    relation: Tensor
    node: Tensor

    @property
    def weights(self) -> Tensor:
        return (self.relation * self.node).sum(dim=1)


class HarLayer(nn.Module):
    """For a concept o, its neighbours s by relation r, and the patient's state f, summed over heads:

        alpha_r = softmax over all r of LeakyReLU(w_r . [W_r r || W_r f])             (2, 3)
        alpha_n = softmax over all s of LeakyReLU(w_n . [W_n h_o || W_n h_s || W_n f])    (4, 5)
        message = sum over s of alpha_r alpha_n W_e h_s                               (6, 7)

    The self-loop of equation 8 is the caller's.
    """

    def __init__(self, size: int, heads: int, relations: int) -> None:
        super().__init__()

        def weights(*shape: int) -> nn.Parameter:
            return nn.Parameter(torch.randn(*shape) / size**0.5)

        self.relation_map, self.relation_vectors = weights(heads, size, size), weights(2, heads, size)  # W_r, w_r
        self.node_map, self.node_vectors = weights(heads, size, size), weights(3, heads, size)  # W_n, w_n
        self.message_maps = weights(relations, size, size)  # W_e, applied from the right


class ReadyLayer:
    """A layer with the products of its weights taken, once for a whole batch."""

    def __init__(self, layer: HarLayer, relations: Tensor, sharpness: float) -> None:
        fold = partial(torch.einsum, "pho,hoi->pih")  # w . W x = (W^T w) . x, for each part of w and each head
        of_relation, self._state_to_relation = fold(sharpness * layer.relation_vectors, layer.relation_map)
        self._of_target, self._of_source, self._state_to_node = fold(sharpness * layer.node_vectors, layer.node_map)
        self._relation_scores = relations @ of_relation
        self._message_maps = layer.message_maps

    def attend(self, hidden: Tensor, states: Tensor, hop: Hop) -> Attention:
        index = partial(on_device, like=hidden)
        scores = self._relation_scores + (states @ self._state_to_relation)[:, None]
        by_state = functional.leaky_relu(scores, SLOPE).softmax(dim=1).flatten(0, 1)
        relation = by_state.index_select(0, index(hop.states[hop.targets] * scores.shape[1] + hop.relations))

        targets = index(hop.targets)
        of_rows = (hidden @ self._of_target).index_select(0, index(hop.previous))
        of_rows = of_rows + (states @ self._state_to_node).index_select(0, index(hop.states))
        scores = of_rows.index_select(0, targets) + (hidden @ self._of_source).index_select(0, index(hop.sources))
        return Attention(relation, softmax(functional.leaky_relu(scores, SLOPE), targets, num_nodes=len(of_rows)))

    def transform(self, slots: Tensor, blocks: Blocks) -> Tensor:
        """Equation 6 for every slot."""
        maps = self._message_maps.index_select(0, on_device(blocks.relations, slots))
        return torch.bmm(slots.unflatten(0, (len(maps), BLOCK)), maps).flatten(0, 1)

    def sum_then_transform(self, hidden: Tensor, weights: Tensor, hop: Hop) -> Tensor:
        """Equation 7 with one product for each row and relation, not one for each edge."""
        index = partial(on_device, like=hidden)
        blocks = in_blocks(hop.relations, hop.targets)
        weighted = hidden.index_select(0, index(hop.sources)) * weights[:, None]
        sums = _add_up(weighted, index(blocks.slots), len(blocks.rows))
        return _add_up(self.transform(sums, blocks), index(blocks.rows), len(hop.states))


def sum_ready_messages(messages: Tensor, slots: np.ndarray, weights: Tensor, hop: Hop) -> Tensor:
    """Equation 7 where the messages do not depend on the visit, which adds just one weight an edge."""
    indices, starts = on_device(slots[hop.edges], messages), on_device(hop.starts, messages)
    return functional.embedding_bag(indices, messages, starts, mode="sum", per_sample_weights=weights)


def _add_up(rows: Tensor, groups: Tensor, count: int) -> Tensor:
    return rows.new_zeros(count, rows.shape[1]).index_add_(0, groups, rows)

"""One HAR layer."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Indices
from ml.models.graph import Table
from ml.models.har.attention import SLOPE, Scores, columns, edge_weights, relation_attention
from ml.models.har.plan import SLAB, Hop
from ml.models.har.settings import Ablation
from ml.models.sparse import on_device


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


class Rows(NamedTuple):
    """A layer's input, with each row's part in equation 4 as a target and as a source (heads x rows)."""

    table: Table
    as_target: Tensor
    as_source: Tensor


class ReadyLayer:
    """A layer with the products of its weights taken, once for a whole batch."""

    def __init__(self, layer: HarLayer, relations: Tensor, sharpness: float) -> None:
        def fold(vectors: Tensor, maps: Tensor) -> Tensor:
            """w . W x = (W^T w) . x, for each part of w and each head."""
            return torch.bmm(sharpness * vectors.transpose(0, 1), maps).transpose(0, 1)

        of_relation, self._state_to_relation = fold(layer.relation_vectors, layer.relation_map)
        of_node = fold(layer.node_vectors / math.log(2), layer.node_map)
        self._of_ends, self._state_to_node = of_node[:2].flatten(0, 1), of_node[2]
        self._relation_scores = of_relation @ relations.T
        self._maps = Table(layer.message_maps)

    def rows(self, hidden: Tensor) -> Rows:
        return Rows(Table(hidden), *(self._of_ends @ hidden.T).chunk(2))

    def weights(self, rows: Rows, states: Tensor, hop: Hop, ablation: Ablation) -> Tensor:
        """SLAB x slabs. An ablation puts ones in the place of the attention that it leaves out."""
        index = partial(on_device, like=states)
        of_relations = self._relation_scores[:, None] + (self._state_to_relation @ states.T)[:, :, None]
        of_states = columns(self._state_to_node @ states.T, index(hop.states))
        scores = Scores(
            functional.leaky_relu(of_relations, SLOPE).log_softmax(dim=2),
            columns(rows.as_target, index(hop.previous)) + of_states,
            rows.as_source,
        )
        if ablation == "relation-only":
            return relation_attention(scores, hop).sum(dim=0) * index(hop.is_real)
        if ablation == "node-only":
            scores = scores._replace(relations=torch.zeros_like(of_relations))
        return edge_weights(scores, hop)

    def sum_then_transform(self, rows: Rows, weights: Tensor, hop: Hop, groups: Indices, count: int) -> Tensor:
        """Equation 7, added up over each group of the hop's rows, with one product for each group and relation."""
        real = np.flatnonzero(hop.is_real)
        keys = (hop.relations * count + groups[hop.targets]).ravel()[real]
        order = np.argsort(keys)
        keys, real = keys[order], real[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        relations, receivers = np.divmod(keys[firsts], count)
        index = partial(on_device, like=weights)
        weights = weights.flatten().index_select(0, index(real))
        sums = rows.table.sums(hop.sources.ravel()[real], np.append(firsts, len(real)), weights)
        return sums.new_zeros(count, sums.shape[1]).index_add_(
            0, index(receivers), self._maps.transform(sums, relations)
        )


def sum_ready_messages(messages: Table, places: Indices, weights: Tensor, hop: Hop) -> Tensor:
    """Equation 7 where the messages do not depend on the visit, which adds just one weight an edge."""
    return messages.sums(places.take(hop.slabs, axis=0).ravel(), SLAB * hop.starts, weights.T.flatten())

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from ml.arrays import offsets, owners
from ml.models.graph import Table, distinct


@given(st.integers(0, 10**6), st.integers(1, 30), st.lists(st.integers(0, 9), max_size=6))
def test_reads_and_gradients_equal_those_of_plain_indexing(seed, count, lengths):
    random, lengths = np.random.default_rng(seed), np.array(lengths, np.int64)
    indices = random.integers(count, size=lengths.sum())
    ascending = np.sort(indices)
    shapes = (count, 3), (count, 3, 3), (len(indices),)
    rows, maps, weights = leaves = [torch.tensor(random.normal(size=shape), requires_grad=True) for shape in shapes]

    table = Table(rows)
    ours = table.sums(indices, offsets(lengths), weights), Table(maps).transform(table.take(indices), ascending)
    sums = rows.new_zeros(len(lengths), 3).index_add(0, torch.tensor(owners(lengths)), weights[:, None] * rows[indices])
    plain = sums, (rows[indices, None] @ maps[ascending])[:, 0]
    assert_close(ours, plain)
    for _ in range(2):  # the second pass must not find the first one's gradient
        assert_close(
            *(torch.autograd.grad(torch.cat(way).sin().sum(), leaves, retain_graph=True) for way in (ours, plain))
        )


@given(st.lists(st.integers(0, 20) | st.integers(0, 10**12)))
def test_distinct_is_numpys_unique(keys):
    keys = np.array(keys, np.int64)
    np.testing.assert_equal(distinct(keys), np.unique(keys, return_inverse=True))

import torch
from torch.nn import functional
from torch.testing import assert_close

from ml.models.lazy_adam import LazyAdam


def test_it_is_sparse_adam_for_sparse_gradients_and_adam_for_the_rest():
    def train(optimisers):
        torch.manual_seed(0)
        table, vector = (torch.randn(*shape, requires_grad=True) for shape in [(30, 4), (4,)])
        chosen = optimisers(table, vector)
        for _ in range(10):
            table.grad = vector.grad = None
            (functional.embedding(torch.randint(30, (6,)), table, sparse=True) @ vector).square().sum().backward()
            for optimiser in chosen:
                optimiser.step()
        return table, vector

    assert_close(
        train(lambda table, vector: [LazyAdam([table, vector], 0.1, fused=True)]),
        train(lambda table, vector: [torch.optim.SparseAdam([table], 0.1), torch.optim.Adam([vector], 0.1)]),
        rtol=1e-3,
        atol=1e-3,
    )

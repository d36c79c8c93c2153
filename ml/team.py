"""The processes that train one model together, as `torchrun` starts them. Without it a team is one process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    def from_leader[T](self, value: T) -> T:
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    @contextmanager
    def own_randomness(self, step: int) -> Iterator[None]:
        """Members draw different dropout, and yet go on to draw the same batches."""
        if self.size == 1:
            yield
            return
        with torch.random.fork_rng([torch.cuda.current_device()] if torch.cuda.is_initialized() else []):
            torch.manual_seed(int(torch.randint(2**62, ())) + step * self.size + self.rank)
            yield


ALONE = Team()


def is_leader() -> bool:
    return int(os.environ.get("RANK", 0)) == 0 or int(os.environ.get("WORLD_SIZE", 1)) == 1


@contextmanager
def joined(device: torch.device) -> Iterator[Team]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield ALONE
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


class Pool:
    """Averages the members' gradients.

    Members may need different numbers of backward passes to fit their share in memory. So they gather gradients by
    themselves, as under `no_sync`, and DDP reduces those in one last pass that computes nothing.
    """

    def __init__(self, model: nn.Module) -> None:
        self._parameters = list(model.parameters())
        self._reducer = DistributedDataParallel(_Weights(self._parameters), find_unused_parameters=True)

    def average(self) -> None:
        tables = [table for table in self._parameters if table.grad is not None and table.grad.is_sparse]
        for table in tables:
            table.grad = table.grad.to_dense()  # type: ignore[union-attr]
        self._reducer().backward()
        for table in tables:
            table.grad = table.grad.to_sparse(1)  # type: ignore[union-attr]


class _Weights(nn.Module):
    def __init__(self, parameters: list[nn.Parameter]) -> None:
        super().__init__()
        self.pooled, self.trigger = nn.ParameterList(parameters), nn.Parameter(parameters[0].new_zeros(()))

    def forward(self) -> Tensor:
        return 0 * self.trigger

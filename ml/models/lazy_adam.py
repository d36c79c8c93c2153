"""Adam for models that have a table far larger than what a batch reads of it."""

from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam


class LazyAdam(torch.optim.Adam):
    """Where a gradient is sparse, only the rows in it move, as with `torch.optim.SparseAdam`, but in one fused pass."""

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for table in group["params"]:
                if table.grad is not None and table.grad.is_sparse:
                    gradient, table.grad = table.grad.coalesce(), None
                    self._step_rows(table, gradient.indices()[0], gradient.values(), group)
        super().step()

    def _step_rows(self, table: Tensor, rows: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[table]
        if not state:
            state["step"] = torch.zeros((), device=table.device)
            state["exp_avg"], state["exp_avg_sq"] = torch.zeros_like(table), torch.zeros_like(table)
        wholes = table, state["exp_avg"], state["exp_avg_sq"]
        weights, means, squares = parts = [whole.index_select(0, rows) for whole in wholes]
        options = {name: group[name] for name in ("lr", "eps", "weight_decay", "decoupled_weight_decay", "maximize")}
        options["beta1"], options["beta2"] = group["betas"]
        adam([weights], [gradient], [means], [squares], [], [state["step"]], fused=True, amsgrad=False, **options)
        for whole, part in zip(wholes, parts, strict=True):
            whole.index_copy_(0, rows, part)

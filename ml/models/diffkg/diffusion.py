"""Gaussian diffusion over items' rows of the knowledge graph."""

from collections.abc import Callable, Iterable, Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.models.diffkg.settings import Schedule

_TIME_SIZE = 10
_INPUT_DROPOUT = 0.5
_SCHEDULES: dict[Schedule, Callable[[Tensor, float, float], Tensor]] = {
    "linear": lambda along, least, most: least + (most - least) * along,
    "cosine": lambda along, least, most: least + (most - least) * (1 - (torch.pi * along).cos()) / 2,
    "exponential": lambda along, least, most: least * (most / least) ** along,
}


def noise_levels(schedule: Schedule, steps: int, least: float, most: float) -> Tensor:
    """1 - abar_t: the variance of the noise at each step."""
    return _SCHEDULES[schedule](torch.linspace(0, 1, steps, dtype=torch.float64), least, most)


class Diffusion(nn.Module):
    """Steps count from 0. With abar_t the share of signal left at step t:

    forward    x_t = sqrt(abar_t) x + sqrt(1 - abar_t) noise
    denoiser   xhat(x_t, t) = W_out tanh(W_in x_t / |x_t| + time(t)) + b
    reverse    x_(t-1) = the mean of q(x_(t-1) | x_t, xhat), which is estimate_share_t xhat + row_share_t x_t

    The reverse chain may visit fewer steps, evenly spaced. Then t - 1 is the next one that it visits.
    """

    signal: Tensor
    noise: Tensor
    elbo_weights: Tensor
    estimate_shares: Tensor
    row_shares: Tensor
    waves: Tensor

    def __init__(self, entities: int, hidden: int, levels: Tensor, reverse_steps: int | None = None) -> None:
        super().__init__()
        self.steps = steps = len(levels)
        self.visited = torch.linspace(steps - 1, 0, min(reverse_steps or steps, steps)).round().long().tolist()
        self.read = nn.Linear(entities, hidden)
        self.time = nn.Linear(_TIME_SIZE, hidden, bias=False)
        self.write = nn.Linear(hidden, entities)
        for layer in (self.read, self.write):
            nn.init.xavier_normal_(layer.weight)
            nn.init.zeros_(layer.bias)

        left = 1 - levels
        left_before = torch.ones_like(left)
        left_before[self.visited[:-1]] = left[self.visited[1:]]
        betas, snr = 1 - left / left_before, left / (1 - left)
        angles = torch.arange(steps)[:, None] * torch.logspace(0, -4, _TIME_SIZE // 2 + 1)[:-1]
        schedule = {
            "signal": left.sqrt(),
            "noise": (1 - left).sqrt(),
            "elbo_weights": functional.pad(-snr.diff() / 2, (1, 0), value=1),
            "estimate_shares": betas * left_before.sqrt() / (1 - left),
            "row_shares": (1 - left_before) * (1 - betas).sqrt() / (1 - left),
            "waves": torch.cat([angles.cos(), angles.sin()], dim=1),
        }
        for name, values in schedule.items():
            self.register_buffer(name, values.to(self.read.weight.dtype), persistent=False)

    def corrupt(self, rows: Tensor, steps: Tensor) -> Tensor:
        return self.signal[steps, None] * rows + self.noise[steps, None] * torch.randn_like(rows)

    def estimate(self, noisy: Tensor, steps: Tensor) -> Tensor:
        unit = functional.dropout(functional.normalize(noisy), _INPUT_DROPOUT, self.training)
        # These are the only large products of training, and their input is noise anyway.
        with torch.autocast("cuda", torch.bfloat16, enabled=self.training and noisy.is_cuda):
            estimate: Tensor = self.write(torch.tanh(self.read(unit) + self.time(self.waves[steps])))
        return estimate.to(noisy.dtype)

    def elbo(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The negative ELBO at one random step a row, and the estimates of the clean rows."""
        steps = torch.randint(self.steps, (len(rows),), device=rows.device)
        estimates = self.estimate(self.corrupt(rows, steps), steps)
        return (self.elbo_weights[steps] * (estimates - rows).square().mean(dim=1)).mean(), estimates

    def reverse(self, batches: Iterable[Tensor]) -> Iterator[Tensor]:
        """For each batch of noisy rows, the end of the deterministic chain from the last step, without dropout.

        Every x_t is `kept * noisy + mixed @ out.T`, with `mixed` a blend of the hidden layers so far. So the chain runs
        on `mixed`, at a cost that does not depend on the number of entities.
        """
        out = torch.cat([self.write.weight, self.write.bias[:, None]], dim=1)
        out_read, out_out = (self.read.weight @ out).T, out.T @ out
        biases = self.read.bias + self.time(self.waves)
        row_shares, estimate_shares = self.row_shares.tolist(), self.estimate_shares.tolist()
        for noisy in batches:
            noisy_read, noisy_out = noisy @ self.read.weight.T, noisy @ out
            noisy_square = noisy.square().sum(dim=1, keepdim=True)
            kept, mixed = 1.0, torch.zeros_like(noisy_out)
            for step in self.visited:
                crossed = torch.addmm(noisy_out, mixed, out_out, beta=2 * kept).mul_(mixed).sum(dim=1, keepdim=True)
                length = (kept**2 * noisy_square + crossed).clamp(min=1e-24).sqrt()
                hidden = torch.addmm(noisy_read, mixed, out_read, beta=kept).div_(length).add_(biases[step]).tanh_()
                kept *= row_shares[step]
                mixed.mul_(row_shares[step]).add_(functional.pad(hidden, (0, 1), value=1), alpha=estimate_shares[step])
            yield torch.addmm(noisy, mixed, out.T, beta=kept)

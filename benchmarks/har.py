"""HAR's training speed beside the plain per-visit form of the tests, on generated data of the paper's size.

uv run python -m benchmarks.har
"""

import time
from collections.abc import Callable

import numpy as np
import torch

from ml.arrays import Indices
from ml.models.har import Har
from ml.tasks import Fold
from tests.ml.models import plain_har
from tests.ml.worlds import World, build, cohort_of

CONCEPTS, TRIPLES, PREDICATES, PATIENTS = 1_297, 20_000, 9, 2_000
SECONDS = 15


def generated_world() -> World:
    """Codes and edge ends follow one heavy tail. A patient has 2.7 visits, and a visit 7.5 codes."""
    random = np.random.default_rng(0)
    chances = 1 / np.arange(5, CONCEPTS + 5) ** 0.8
    chances /= chances.sum()

    def draw(count: int) -> Indices:
        return random.choice(CONCEPTS, count, replace=False, p=chances)

    triples: set[tuple[str, str, str]] = set()
    while len(triples) < TRIPLES:
        subject, other = draw(2)
        triples.add((f"c{subject}", f"P{random.integers(PREDICATES)}", f"c{other}"))
    patients = [[draw(1 + random.poisson(6.5)) for _ in range(1 + random.geometric(0.6))] for _ in range(PATIENTS)]
    messages = [edge for s, p, o in sorted(triples) for edge in ((s, p, o, False), (o, p, s, True))]
    return World(cohort_of(patients, [[f"c{number}"] for number in range(CONCEPTS)]), messages)


def plain_loss(model: Har, patients: Indices) -> torch.Tensor:
    return torch.stack([plain_har.patient_loss(model, patient) for patient in patients]).mean()


def visits_a_second(model: Har, loss: Callable[[Har, Indices], torch.Tensor]) -> float:
    """Counting the visits that are fed to the model, which is all but each patient's last."""
    optimiser = torch.optim.Adam(model.parameters(), model.settings.learning_rate, fused=True)
    random, visits, start = np.random.default_rng(0), 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < SECONDS:
        patients = random.choice(model.task.patients(Fold.TRAIN), model.settings.batch, replace=False)
        optimiser.zero_grad()
        loss(model, patients).backward()
        optimiser.step()
        visits += int((model.task.cohort.visit_counts[patients] - 1).sum())
    return visits / seconds


def main() -> None:
    world = generated_world()
    print("| Hops | Plain | medkg | Ratio |\n|--:|--:|--:|--:|")
    for hops in (1, 2):
        plain, ours = (visits_a_second(build("har", world, "paper", hops=hops), f) for f in (plain_loss, Har.loss))
        print(f"| {hops} | {plain:,.1f} | {ours:,.0f} | {ours / plain:.0f} |", flush=True)


if __name__ == "__main__":
    main()

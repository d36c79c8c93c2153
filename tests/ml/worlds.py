"""Small generated cohorts and knowledge graphs, held in memory."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from ml.cohort import Cohort
from ml.knowledge import Knowledge
from ml.models import MODELS
from ml.tasks import TASKS


@dataclass
class World:
    """A `Store` with no database."""

    people: Cohort
    messages: list

    @property
    def name(self):
        return self.people.name

    def cohort(self, level="given"):
        return self.people

    def edges(self, concepts, reach):
        return self.messages

    def fingerprint(self, *, with_knowledge):
        return {self.people.name: "digest"}


def cohort_of(patients, concepts, kinds="diagnosis"):
    """From each patient's visits as lists of code numbers, and each code's concepts."""
    visits = [visit for patient in patients for visit in patient]
    records = np.zeros((len(visits), len(concepts)), np.float32)
    for row, visit in enumerate(visits):
        records[row, visit] = 1
    names = [f"{code:03}" for code in range(len(concepts))]
    return Cohort(
        "generated",
        [f"p{number}" for number in range(len(patients))],
        np.array([len(patient) for patient in patients]),
        [f"v{number}" for number in range(len(visits))],
        pd.DataFrame({"kind": kinds, "system": "icd9cm", "code": names, "name": names, "concepts": concepts}),
        sparse.csr_array(records),
        np.concatenate([np.cumsum([30.0 * (len(visit) + 1) for visit in patient]) for patient in patients]),
        sparse.csr_array((len(concepts), len(concepts)), dtype=np.int8),
    )


def random_world(seed=0, *, patients=20, codes=12, concepts=16, triples=30):
    """Some visits are empty, some codes have no concept or several, and some edges run one way, as under a cap."""
    random = np.random.default_rng(seed)
    names = [f"c{number:02}" for number in range(concepts)]
    mapped = [sorted(random.choice(names, random.integers(3), replace=False).tolist()) for _ in range(codes)]
    histories = [
        [random.choice(codes, random.integers(6), replace=False) for _ in range(random.integers(1, 6))]
        for _ in range(patients)
    ]
    messages = set()
    for _ in range(triples):
        (subject, other), predicate = random.choice(names, 2, replace=False).tolist(), "PQR"[random.integers(3)]
        both = (subject, predicate, other, False), (other, predicate, subject, True)
        messages |= {message for message in both if random.random() < 0.85}
    return World(cohort_of(histories, mapped), sorted(messages))


def clustered_world(patients=200, clusters=6, size=10):
    """Each patient draws all codes from one cluster, whose concepts form a ring. Frequency cannot tell which."""
    random = np.random.default_rng(0)
    histories = [
        [patient % clusters * size + random.choice(size, 4, replace=False) for _ in range(3)]
        for patient in range(patients)
    ]
    names = [f"c{code:02}" for code in range(clusters * size)]
    ring = [(names[code], names[code - code % size + (code + 1) % size]) for code in range(len(names))]
    messages = [(s, "P", o, False) for s, o in ring] + [(o, "P", s, True) for s, o in ring]
    return World(cohort_of(histories, [[name] for name in names]), messages)


def build(name, world, preset="default", task=None, **changes):
    """An untrained model over all the world's edges, whatever its reach. DiffKG's task is top-N unless one is given."""
    task = task or TASKS["topn" if "topn" in MODELS[name] and name != "frequency" else next(iter(MODELS[name]))].split(
        world.people
    )
    kind = MODELS[name][task.name]
    settings = replace(kind.presets[preset], **changes)
    linked = task.readable if settings.reach and settings.reach.with_context else task.vocabulary
    knowledge = Knowledge.around(world.people.codes["concepts"].iloc[linked].tolist(), world.messages)
    torch.manual_seed(0)
    return kind(task, kind.prepare(task, knowledge, settings), settings)


def gradients(model, loss):
    """By name, with zeros for what the loss does not reach."""
    names, parameters = zip(*model.named_parameters(), strict=True)
    return dict(zip(names, torch.autograd.grad(loss, parameters, materialize_grads=True), strict=True))

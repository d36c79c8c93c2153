"""Cohorts in which we know whether the knowledge graph can help."""

import numpy as np

from ml.studies.lineup import Entry
from tests.ml.worlds import World, cohort_of

COMMON = 4
"""Codes of each family."""


def planted_world(*, informative, seed=0, patients=600, families=12, size=40):
    """A first visit has one of a family's many codes. Most often the next has two of its common ones.

    An edge joins each code to a family. In the informative graph that is the code's own, which the records show only
    slowly. In the other it is drawn at random. One seed gives both the same patients.
    """
    random, count = np.random.default_rng(seed), families * size
    histories = []
    for family in random.integers(families, size=patients):
        later = family if random.random() < 0.7 else random.integers(families)
        first = family * size + random.integers(COMMON, size, 1)
        histories.append([first, later * size + random.choice(COMMON, 2, replace=False)])
    homes = np.arange(count) // size
    edges = [(f"c{code}", f"f{home}") for code, home in enumerate(homes if informative else random.permutation(homes))]
    messages = [edge for code, home in edges for edge in ((code, "ISA", home, False), (home, "ISA", code, True))]
    return World(cohort_of(histories, [[f"c{code}"] for code in range(count)]), messages)


QUICK_HAR = Entry(
    "har",
    "paper",
    {"size": 16, "hops": 1, "heads": 1, "self_weight": 0.1, "paper_scope": False}
    | {"epochs": 6, "batch": 128, "learning_rate": 0.05, "dropout": 0.1},
)
"""Learns such a cohort in a moment."""

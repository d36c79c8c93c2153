"""Write the demo's patients, knowledge graph, maps and interactions as the plain files that a user would bring."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from random import Random

from graphdb.demo.medicine import ATC, CONDITIONS, INTERACTIONS, PROGRESSIONS
from graphdb.sources import ConceptMap, DrugMap, Interactions, Records, Source, Triples

_YEARS_BEFORE = 3
_RECORDED = 0.85
"""The chance that a visit notes a lasting condition or its drug."""


def generate(folder: Path, patients: int = 1_000, seed: int = 0) -> list[Source]:
    random = Random(seed)
    records = (row for number in range(patients) for row in _records(f"P{number + 1:04}", random))
    triples = ((_concept(one), predicate, _concept(other), one, other) for one, predicate, other in _triples())
    links = [("icd10cm", code, _concept(condition.name)) for code, condition in CONDITIONS.items()]
    links += [("drug", drug, _concept(drug)) for condition in CONDITIONS.values() for drug in condition.drugs]
    classes = (("drug", *pair) for pair in ATC.items())
    return [
        Records(_write(folder / "generated.csv", "patient visit time sex age system code", records)),
        Triples(_write(folder / "generated_graph.csv", "subject predicate object subject_name object_name", triples)),
        ConceptMap(_write(folder / "generated_map.csv", "system code cui", links)),
        DrugMap(_write(folder / "generated_classes.csv", "system code atc", classes)),
        Interactions(_write(folder / "generated_interactions.csv", "drug_a drug_b severity", INTERACTIONS)),
    ]


def _records(patient: str, random: Random) -> Iterator[tuple[object, ...]]:
    sex, born = random.choice("FM"), random.randint(1935, 1975)
    day = date(2015, 1, 1) + timedelta(random.randrange(1500))
    drug_for = {code: random.choice(condition.drugs) for code, condition in CONDITIONS.items() if condition.drugs}
    present: list[str] = []
    for _ in range(_YEARS_BEFORE):
        present = _next_conditions(present, random)
    for number in range(1, random.randint(2, 6) + 1):
        earlier, present = present, _next_conditions(present, random)
        while not present:  # nobody comes in without a reason
            present = _next_conditions(present, random)
        noted = [code for code in present if code not in earlier or random.random() < _RECORDED] or present
        drugs = [drug_for[code] for code in noted if code in drug_for and random.random() < _RECORDED]
        for system, codes in (("icd10cm", noted), ("drug", drugs)):
            yield from ((patient, f"{patient}-{number}", day, sex, day.year - born, system, code) for code in codes)
        day += timedelta(random.randint(60, 500))


def _next_conditions(present: list[str], random: Random) -> list[str]:
    caused = {effect for cause, _, effect, chance in PROGRESSIONS if cause in present and random.random() < chance}
    return [
        code
        for code, condition in CONDITIONS.items()
        if code in caused or (condition.lasts and code in present) or random.random() < condition.onset
    ]


def _triples() -> Iterator[tuple[str, str, str]]:
    for cause, predicate, effect, _ in PROGRESSIONS:
        yield CONDITIONS[cause].name, predicate, CONDITIONS[effect].name
    for condition in CONDITIONS.values():
        yield from ((drug, "TREATS", condition.name) for drug in condition.drugs)
        yield from ((sign, "MANIFESTATION_OF", condition.name) for sign in condition.signs)


def _concept(name: str) -> str:
    """Not a CUI, so that nobody takes these edges for the literature's."""
    return "demo:" + name.lower().replace(" ", "-")


def _write(path: Path, header: str, rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path

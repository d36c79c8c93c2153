"""Judge which medications interact, from lists that name drugs or ATC codes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graphdb.mapping.drugs import Drug, Formulary
from graphdb.mapping.maps import Key
from graphdb.schema import SEVERITIES

_RANKS = {severity: rank for rank, severity in enumerate(SEVERITIES, start=1)}


class Entry(NamedTuple):
    """A drug as a list gives it: an ATC code in upper case, or a name in lower case."""

    text: str
    cohort: str | None = None
    """Set where the list came with a cohort. It then speaks only of that cohort's codes."""


class Interactions:
    def __init__(self, lists: Sequence[tuple[Entry, Sequence[str], Sequence[str]]]) -> None:
        """Each row has an entry, the texts of those that it interacts with, and how severely."""
        self._places: dict[Entry, int] = {}
        self._partners: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for entry, others, severities in lists:
            one = self._place(entry)
            for text, severity in zip(others, severities, strict=True):
                other = self._place(Entry(text, entry.cohort))
                self._partners[one].append((other, _RANKS[severity]))
                self._partners[other].append((one, _RANKS[severity]))

    @property
    def names(self) -> list[str]:
        return [entry.text for entry in self._places if not entry.text.isupper()]

    def match(
        self, drugs: Mapping[Key, Drug], cohorts: Mapping[Key, Collection[str]], formulary: Formulary
    ) -> dict[Key, list[int]]:
        """The entries that name each drug, for the drugs that any does."""
        by_ingredient = self._by_ingredient(formulary)
        matches = {}
        for key, drug in drugs.items():
            entries = {Entry(atc[:length]) for atc in drug.atc for length in (3, 4, 5, 7)}
            entries |= {Entry(key.code, cohort) for cohort in cohorts[key]}
            entries |= {Entry(key.code.lower()), Entry(key.code.upper())}  # a name such as D10W looks like an ATC code
            places = {self._places[entry] for entry in entries if entry in self._places}
            for ingredient in drug.ingredients:
                places.update(by_ingredient.get(_form(formulary, ingredient, drug.route), ()))
            if places:
                matches[key] = sorted(places)
        return matches

    def pairs(self, matches: Mapping[Key, list[int]]) -> Iterator[tuple[Key, np.ndarray, np.ndarray]]:
        """For each drug, the later ones that it interacts with, as positions in `matches`, and the worst severities."""
        entries = np.array([place for places in matches.values() for place in places], dtype=np.int64)
        owners = np.repeat(np.arange(len(matches)), [len(places) for places in matches.values()])
        partners = {place: np.array(self._partners[place]).T for place in set(entries.tolist())}
        for position, (key, places) in enumerate(matches.items()):
            by_entry = np.zeros(len(self._places), np.int64)
            for place in places:
                np.maximum.at(by_entry, *partners[place])
            by_drug = np.zeros(len(matches), np.int64)
            np.maximum.at(by_drug, owners, by_entry[entries])
            by_drug[: position + 1] = 0
            others = np.flatnonzero(by_drug)
            yield key, others, by_drug[others] - 1

    def _place(self, entry: Entry) -> int:
        return self._places.setdefault(entry, len(self._places))

    def _by_ingredient(self, formulary: Formulary) -> dict[tuple[str, str | None], list[int]]:
        """A special form, such as "morphine (liposomal)", speaks for its ingredient only if no plain entry does."""
        plain: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        special: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for name in self.names:
            reading = formulary.names.read(name)
            if reading.whole and len(reading.ingredients) == 1 and Entry(name) in self._places:
                [ingredient] = reading.ingredients
                kind = special if "(" in name and not reading.route else plain
                kind[_form(formulary, ingredient, reading.route)].append(self._places[Entry(name)])
        return special | plain


def _form(formulary: Formulary, ingredient: str, route: str | None) -> tuple[str, str | None]:
    """A cream does not share the interactions of the tablet. Lists do not set inhaled drugs apart."""
    return ingredient, None if route == "inhaled" or formulary.is_only_local(ingredient) else route

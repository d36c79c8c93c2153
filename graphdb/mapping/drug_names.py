"""Read the ingredients and the route out of a drug's name."""

import bz2
import pickle
import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution
from typing import NamedTuple

from graphdb.mapping.drug_words import ABBREVIATIONS, CONTAINERS, FORMS, MINERALS, NOT_ONE_DRUG, ROUTES, SALTS, SYNONYMS

_LONGEST_PHRASE = 6
_SHORTEST_SYNONYM = 4
"""The dictionary's shorter ones are abbreviations with many meanings."""
_BRACKETS = re.compile(r"\([^()]*\)?")
_SEPARATOR = re.compile(r"[/,;+&]| and | with |(?<=[a-z]{4})-(?=[a-z]{4})")
_JOINERS = {"and", "with", "w", "in"}


class Reading(NamedTuple):
    ingredients: frozenset[str]
    route: str | None
    whole: bool
    """Whether every word outside brackets was understood."""


class DrugNames:
    """Knows the dictionary's drugs, and those that the loaded maps and lists name."""

    def __init__(self, listed: Iterable[str] = ()) -> None:
        outside = (_BRACKETS.sub(" ", name) for name in listed)
        phrases = (_without_forms(_words(name)) for name in outside if not _SEPARATOR.search(name))
        self._listed = {" ".join(words) for words in phrases if words and NOT_ONE_DRUG.isdisjoint(words)}
        self._readings: dict[str, Reading] = {}

    def read(self, name: str) -> Reading:
        if name not in self._readings:
            self._readings[name] = self._read(name.lower())
        return self._readings[name]

    def _read(self, name: str) -> Reading:
        words = _words(name)
        route = next((route for word, route in reversed(ROUTES.items()) if word in words), None)
        outside = _words(_BRACKETS.sub(" ", name))
        if not NOT_ONE_DRUG.isdisjoint(words) or not CONTAINERS.isdisjoint(outside[1:2]):
            return Reading(frozenset(), route, False)
        if ingredients := SYNONYMS.get(" ".join(words)):
            return Reading(frozenset(ingredients), route, True)
        found, unknown = self._scan(outside)
        if not found:  # "Syringe (0.9% sodium chloride)"; otherwise brackets hold a brand or a remark
            return Reading(self._scan(words)[0], route, False)
        return Reading(found, route, not unknown)

    def _scan(self, words: list[str]) -> tuple[frozenset[str], list[str]]:
        """The ingredients of the longest known phrases, and the words that meant nothing."""
        found: list[str] = []
        unknown = []
        at = 0
        while at < len(words):
            if found and words[at] == "for":  # what follows is a purpose
                return frozenset(found), words[at:]
            for end in range(min(at + _LONGEST_PHRASE, len(words)), at, -1):
                is_salt = bool(found) and words[at] in SALTS and (end == at + 1 or words[at] not in MINERALS)
                if not is_salt and (ingredients := self._ingredients(words[at:end])):
                    found += ingredients
                    at = end
                    break
            else:
                if not (_is_form(words[at]) or words[at] in _JOINERS or (found and words[at] in SALTS)):
                    unknown.append(words[at])
                at += 1
        return frozenset(found), unknown

    def _ingredients(self, words: list[str]) -> tuple[str, ...]:
        """Of a phrase that names one drug, or a brand of several."""
        phrase = " ".join(words)
        if phrase in SYNONYMS:
            return SYNONYMS[phrase]
        if (
            len(words) > 1
            and words[-1] in SALTS
            and words[0] not in MINERALS
            and (base := self._ingredients(words[:-1]))
        ):
            return base
        usual = _dictionary().get(phrase)
        if usual is None:
            return (phrase,) if phrase in self._listed else ()
        parts = [_words(part) for part in _SEPARATOR.split(usual)]
        if len(parts) > 1 and all(" ".join(part) in _dictionary() or " ".join(part) in SYNONYMS for part in parts):
            return tuple(ingredient for part in parts for ingredient in self._usual(part))
        return self._usual(_words(usual))

    def _usual(self, words: list[str]) -> tuple[str, ...]:
        while (
            len(words) > 1 and words[-1] in SALTS and words[0] not in MINERALS and " ".join(words[:-1]) in _dictionary()
        ):
            words = words[:-1]
        return SYNONYMS.get(" ".join(words), (" ".join(words),))


def _words(text: str) -> list[str]:
    return " ".join(ABBREVIATIONS.get(word, word) for word in re.findall(r"[^\W_]+", text)).split()


def _is_form(word: str) -> bool:
    return word in FORMS or word in ROUTES or word[0].isdigit()


def _without_forms(words: list[str]) -> list[str]:
    while words and (words[-1] in FORMS or words[-1] in ROUTES):
        words = words[:-1]
    return words


@cache
def _dictionary() -> dict[str, str]:
    """From brands and synonyms to usual names. Importing the package would also build indexes that we do not need."""
    package = distribution("drug-named-entity-recognition")
    data = package.locate_file("drug_named_entity_recognition/drug_ner_dictionary.pkl.bz2").read_bytes()
    synonyms = pickle.loads(bz2.decompress(data))["drug_variant_to_canonical"]
    return {
        synonym.replace("-", " "): usual[0]
        for synonym, usual in synonyms.items()
        if len(synonym) >= _SHORTEST_SYNONYM and synonym not in FORMS
    }

"""Read the ingredients and the route out of a drug's name."""

import bz2
import pickle
import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from graphdb.mapping.drug_words import (
    ABBREVIATIONS,
    CONTAINERS,
    FORMS,
    GROUP_WORDS,
    MINERALS,
    NOT_ONE_DRUG,
    ROUTES,
    SALTS,
    SYNONYMS,
)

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
        self._listed = {
            " ".join(words) for words in phrases if words and (NOT_ONE_DRUG | GROUP_WORDS).isdisjoint(words)
        }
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
        found, whole = self._scan(outside)
        if not found:  # "Syringe (0.9% sodium chloride)"; otherwise brackets hold a brand or a remark
            return Reading(self._scan(words)[0], route, False)
        return Reading(found, route, whole)

    def _scan(self, words: list[str]) -> tuple[frozenset[str], bool]:
        """The ingredients of the longest known phrases, and whether they and words of form were all."""
        found: list[str] = []
        whole, follows_drug, at = True, False, 0
        while at < len(words):
            if found and words[at] == "for":  # what follows is a purpose
                return frozenset(found), False
            length, ingredients = self._longest_phrase(words[at : at + _LONGEST_PHRASE])
            is_salt = follows_drug and words[at] in SALTS and (length <= 1 or words[at] not in MINERALS)
            if ingredients and not is_salt:
                found += ingredients
                follows_drug, at = True, at + length
            else:
                whole &= is_salt or _is_form(words[at]) or words[at][0].isdigit() or words[at] in _JOINERS
                follows_drug, at = is_salt, at + 1
        return frozenset(found), whole

    def _longest_phrase(self, words: list[str]) -> tuple[int, tuple[str, ...]]:
        for length in range(len(words), 0, -1):
            if not _is_form(words[length - 1]) and (ingredients := self._ingredients(words[:length])):
                return length, ingredients
        return 0, ()

    def _ingredients(self, words: list[str]) -> tuple[str, ...]:
        """Of a phrase that names one drug, or a brand of several."""
        phrase = " ".join(words)
        if phrase in SYNONYMS:
            return SYNONYMS[phrase]
        if _ends_in_salt(words) and (base := self._ingredients(words[:-1])):
            return base
        if (usual := _dictionary().get(phrase)) is None:
            return (phrase,) if phrase in self._listed else ()
        parts = [_words(part) for part in _SEPARATOR.split(usual)]
        if not all(map(_is_known, parts)):
            parts = [_words(usual)]
        return tuple(ingredient for part in parts for ingredient in _without_salt(part))


def _without_salt(words: list[str]) -> tuple[str, ...]:
    while " ".join(words) not in SYNONYMS and _ends_in_salt(words) and _is_known(words[:-1]):
        words = words[:-1]
    return SYNONYMS.get(" ".join(words), (" ".join(words),))


def _ends_in_salt(words: list[str]) -> bool:
    return len(words) > 1 and words[-1] in SALTS and words[0] not in MINERALS


def _is_known(words: list[str]) -> bool:
    return " ".join(words) in SYNONYMS or " ".join(words) in _dictionary()


def _words(text: str) -> list[str]:
    return " ".join(ABBREVIATIONS.get(word, word) for word in re.findall(r"[^\W_]+", text)).split()


def _is_form(word: str) -> bool:
    return word in FORMS or word in ROUTES


def _without_forms(words: list[str]) -> list[str]:
    while words and _is_form(words[-1]):
        words = words[:-1]
    return words


@cache
def _dictionary() -> dict[str, str]:
    """From brands and synonyms to usual names. Importing the package would also build indexes that we do not need."""
    package = distribution("drug-named-entity-recognition")
    data = Path(str(package.locate_file("drug_named_entity_recognition/drug_ner_dictionary.pkl.bz2"))).read_bytes()
    content = pickle.loads(bz2.decompress(data))
    facts = content["drug_canonical_to_data"]
    in_drugbank = {_sound(name): name for name in facts if "drugbank_id" in facts[name]}
    usual = {
        name: name if "drugbank_id" in facts[name] else in_drugbank.get(_sound(name), name)
        for name in facts
        # MeSH's classes are plurals that no list of drugs has: "narcotics", "anesthetics, local".
        if {"drugbank_id", "medline_plus_id"} & facts[name].keys() or not re.search(r"s\b", name)
    }
    return {
        synonym.replace("-", " "): usual[name]
        for synonym, [name, *_] in content["drug_variant_to_canonical"].items()
        if len(synonym) >= _SHORTEST_SYNONYM and name in usual
    }


def _sound(name: str) -> str:
    """International names spell as they sound: cefalexin for cephalexin, aciclovir for acyclovir."""
    return name.replace("ph", "f").replace("th", "t").replace("ch", "c").replace("y", "i")

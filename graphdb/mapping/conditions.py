"""Find the diagnosis that a phrase names, by ICD's own titles. Where that is not sure, it only suggests."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from graphdb.mapping import icd
from graphdb.mapping.diagnosis_labels import VERSIONS
from graphdb.mapping.everyday_terms import EVERYDAY_TERMS
from graphdb.mapping.maps import Key
from graphdb.sources.code_names import cms_titles, included_terms
from graphdb.sources.code_systems import system_name, usual_form

_ASIDES = re.compile(
    r"\(.*?\)|\[.*?\]|\b(without|unspecified whether|unspecified as to|not stated as|not specified as) .*"
    r"|\b(site )?(unspecified|not specified)( site| organism| type| episode of care)?|\bnot elsewhere classified"
    r"|\b(nos|essential|uncomplicated|of|the|a|an)\b(?!$)|\b(nos|uncomplicated)$|'s\b"
)
_SUGGESTIONS = 5


@dataclass(frozen=True)
class Reading:
    codes: list[Key]
    """All say the same, as in the two ICD versions. None at all where the phrase is not clear."""
    how: str
    """code, name or spelling"""


class Titles:
    def __init__(self, own: Mapping[Key, str]) -> None:
        """`own` has the names of a run's codes, which come before ICD's."""
        self._own = own
        self._by_words: dict[frozenset[str], list[Key]] = defaultdict(list)
        official = (
            (Key(system, code), title) for system in sorted(VERSIONS) for code, title in cms_titles(system).items()
        )
        for key, title in (*own.items(), *official):
            self._by_words[_words(title)].append(key)
        self._vocabulary = {word for words in self._by_words for word in words}

    def read(self, phrase: str) -> Reading:
        if codes := self._as_code(phrase):
            return Reading(codes if len(codes) == 1 else [], "code")
        words = _words(phrase)
        mended = frozenset(map(self._mended, words))
        found = [Key(key.system, usual_form(*key) or key.code) for key in self._by_words.get(mended, []) if mended]
        return Reading(list(dict.fromkeys(found)), "name" if mended == words else "spelling")

    def suggestions(self, phrase: str) -> list[Key]:
        if len(codes := self._as_code(phrase)) > 1:
            return codes
        text, names = (
            " ".join(sorted(map(self._mended, _words(phrase)))),
            {key: " ".join(sorted(_words(name))) for key, name in self._own.items()},
        )

        def likeness(one: str, other: str, **_: object) -> float:
            return fuzz.token_set_ratio(one, other) + fuzz.ratio(one, other) / 10

        return [
            key for _, score, key in process.extract(text, names, scorer=likeness, limit=_SUGGESTIONS) if score > 60
        ]

    def _as_code(self, phrase: str) -> list[Key]:
        systems = {key.system for key in self._own}
        prefix, _, rest = phrase.partition(":")
        systems, text = ({system_name(prefix)}, rest.strip()) if rest else (systems | VERSIONS, phrase)
        forms = [Key(system, form) for system in sorted(systems) if (form := usual_form(system, text))]
        real = [key for key in forms if key in self._own or (key.system in VERSIONS and icd.leaves(key))]
        real = [key for key in real if key.code.lower() == text.lower()] or real
        return [key for key in real if key.system in {own.system for own in self._own}] or real

    def _mended(self, word: str) -> str:
        """A real word stays, so hypotension never becomes hypertension. So does one that two words are as near to."""
        if word in self._vocabulary or len(word) < 5:
            return word
        near = process.extract(word, self._vocabulary, scorer=OSA.distance, score_cutoff=1 + (len(word) > 8), limit=2)
        return near[0][0] if len(near) == 1 or (near and near[0][1] < near[1][1]) else word


def stand_ins(code: Key) -> Iterator[Key]:
    """The code, then those that say the same or less, in this ICD version and then in the other."""
    if code.system not in VERSIONS:
        yield code
        return
    for one in (code, *icd.equivalents(code)[:1]):
        yield from (one, *icd.unspecified(one)[::-1], *icd.lineage(one)[1:])


def wordings(names: Mapping[Key, str]) -> dict[Key, list[str]]:
    """For these codes and for each that has an everyday name, lest a phrase be taken for the nearest that a run has."""
    found = {code: _official_wordings(code, name) for code, name in names.items()}
    for code, terms in EVERYDAY_TERMS.items():
        found.setdefault(Key("icd10cm", code), []).extend(terms)
    return found


def _official_wordings(code: Key, name: str) -> list[str]:
    """Its name without the asides, and the terms that ICD-10 includes under it or under its equivalent."""
    in_icd10 = [code] if code.system == "icd10cm" else icd.equivalents(code)[:1] if code.system in VERSIONS else []
    terms = [name, *(term for other in in_icd10 for term in included_terms(other.code))]
    return [re.sub(r"\(.*?\)|\[.*?\]|,? unspecified|\bNOS\b", "", term).strip() for term in terms]


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", _ASIDES.sub(" ", text.lower())))

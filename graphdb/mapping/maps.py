"""What the loaded maps say, held in memory while links are derived."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_ASIDES = re.compile(
    r"\(.*?\)|\[.*?\]|\bwithout .*|\b(site )?(unspecified|not specified)( site| organism)?"
    r"|\bnot elsewhere classified|\bnos\b|'s\b|(?<=[a-z]{3})s\b"
)


class Key(NamedTuple):
    system: str
    code: str


class Link(NamedTuple):
    concept: str
    how: str
    via: str | None = None
    """The code or ingredient whose concept this is, where that is not the code itself."""


@dataclass
class Maps:
    concepts: dict[Key, set[str]] = field(default_factory=dict)
    atc: dict[Key, set[str]] = field(default_factory=dict)
    rxcuis: dict[Key, set[str]] = field(default_factory=dict)
    titles: dict[Key, str] = field(default_factory=dict)
    concept_names: dict[str, str] = field(default_factory=dict)
    generic: set[str] = field(default_factory=set)
    _named: dict[str, set[str]] = field(default_factory=dict)
    aliases: defaultdict[Key, Counter[Key]] = field(default_factory=lambda: defaultdict(Counter))
    """The NDCs and GSNs on a drug's prescriptions, with how many rows carry each."""

    def add_concepts(self, ids: Sequence[str], names: Sequence[str], generic: Iterable[str] = ()) -> None:
        """Those that the sources of knowledge hold, each of which has edges. A nameless one has its id for a name."""
        self.generic = set(generic)
        for concept, name in zip(ids, names, strict=True):
            self.concept_names[concept] = name if name != concept else ""
            self._named.setdefault(_wording(name), set()).add(concept)

    def add(self, key: Key, cui: str = "", atc: str = "", rxcui: str = "", title: str = "") -> None:
        """One row of a map. The concepts come first."""
        known = cui if cui in self.concept_names else ""
        for table, value in ((self.concepts, known), (self.atc, atc), (self.rxcuis, rxcui)):
            if value:
                table.setdefault(key, set()).add(value)
        if title:
            self.titles[key] = min(title, self.titles.get(key, title))

    def named(self, name: str) -> set[str]:
        """The concepts whose name says just this, or else this without its "Other"."""
        wordings = filter(None, map(_wording, [name, re.sub("(?i)^other( and| specified)? ", "", name)]))
        return next(filter(None, (self._named.get(wording, set()) - self.generic for wording in wordings)), set())

    def exact(self, key: Key) -> list[Link]:
        return [Link(concept, "exact") for concept in sorted(self.concepts.get(key, ()))]

    def specific(self, keys: Iterable[Key]) -> set[str]:
        """The concepts of these codes, less those such as "Disease", which are no stand-in for anything."""
        return {concept for key in keys for concept in self.concepts.get(key, ())} - self.generic

    def with_rxnorm(self, key: Key) -> Collection[Key]:
        return [key, *(Key("rxnorm", rxcui) for rxcui in self.rxcuis.get(key, ()))]

    def atc_of(self, key: Key) -> set[str]:
        """Directly, or by way of RxNorm."""
        if key.system == "atc":
            return {key.code}
        return {atc for step in self.with_rxnorm(key) for atc in self.atc.get(step, ())}


def _wording(name: str) -> str:
    """The same for "Chronic kidney disease, unspecified" and "Kidney Diseases, Chronic"."""
    return " ".join(sorted(re.findall(r"\w+", _ASIDES.sub("", name.lower()))))

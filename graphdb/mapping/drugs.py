"""Work out what each medication is made of, and from that its ATC codes and its concepts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from graphdb.mapping.drug_names import DrugNames
from graphdb.mapping.drug_words import ATC_GROUPS
from graphdb.mapping.maps import Key, Link, Maps

CLASS_LEVELS = {"atc3": 4, "atc4": 5}
"""The length of a class's code at each level."""
_SUBSTANCE = 7

_LOCAL_GROUPS = tuple(group for route, groups in ATC_GROUPS.items() if route != "inhaled" for group in groups)
"""The names of inhaled drugs seldom say so."""
_SIDE_USES = ("A07E", "C01EB", "G04BX", "R03AA", "V04", "V09", "V10")
"""ATC also files many systemic drugs here, for a rare use such as closing the ductus arteriosus, or a test."""


@dataclass(frozen=True)
class Drug:
    ingredients: frozenset[str] = frozenset()
    atc: frozenset[str] = frozenset()
    route: str | None = None
    """None for a drug that acts on the whole body."""
    how: str = "name"
    """What gave the ingredients away: name, ndc, gsn, rxnorm or atc."""

    def classes(self) -> list[tuple[str, Key]]:
        return sorted({
            (level, Key("atc", atc[:length]))
            for level, length in CLASS_LEVELS.items() for atc in self.atc if len(atc) >= length
        })  # fmt: skip


class Formulary:
    """The maps, indexed by ingredient. `listed` are the drug names of the interaction lists."""

    def __init__(self, maps: Maps, listed: Iterable[str] = ()) -> None:
        self._maps = maps
        named = [(key.code, atc) for key, codes in maps.atc.items() if key.system == "drug" for atc in codes]
        titled = [(title, key.code) for key, title in maps.titles.items() if key.system == "atc"]
        named += [(title.lower(), atc) for title, atc in titled if len(atc) == _SUBSTANCE]
        self.names = DrugNames([*listed, *(name for name, _ in named)])
        self._atc: dict[frozenset[str], set[str]] = defaultdict(set)
        self._names_of: dict[str, set[str]] = defaultdict(set)
        for name, atc in named:
            self._names_of[atc].add(name)
            if (reading := self.names.read(name)).whole:
                self._atc[reading.ingredients].add(atc)
        self._keys: dict[frozenset[str], set[Key]] = defaultdict(set)
        for key in maps.concepts:
            if key.system == "drug" and (reading := self.names.read(key.code)).whole:
                self._keys[reading.ingredients].add(key)

    def identify(self, key: Key) -> Drug:
        if key.system != "drug":
            return self._by_code(key)
        reading = self.names.read(key.code)
        candidates = [self._maps.atc_of(key) | self._atc.get(reading.ingredients, set())]
        candidates += [self._atc_of(ingredient) for ingredient in reading.ingredients]
        atc = frozenset(code for codes in candidates for code in _for_route(codes, reading.route))
        if reading.ingredients and atc:
            return Drug(reading.ingredients, atc, reading.route)
        carried = self._made_of(atc, "atc") if atc else self._by_prescriptions(key)
        if reading.ingredients:
            return Drug(reading.ingredients, carried.atc, reading.route)
        return Drug(carried.ingredients, carried.atc, reading.route or carried.route, carried.how)

    def links(self, key: Key, drug: Drug) -> list[Link]:
        """The code's own concept, else one for each ingredient."""
        if exact := self._maps.exact(key):
            return exact
        via = {
            concept: ingredient
            for ingredient in sorted(drug.ingredients)
            for concept in self._concepts_of(ingredient) or self._maps.named(ingredient)
        }
        if not drug.ingredients:
            steps = [*self._maps.with_rxnorm(key), *(Key("atc", atc) for atc in drug.atc if len(atc) == _SUBSTANCE)]
            via = {concept: " ".join(step) for step in sorted(steps) for concept in self._maps.specific([step])}
        return [Link(concept, drug.how, via[concept]) for concept in sorted(via)]

    def is_only_local(self, ingredient: str) -> bool:
        """Whether it has no systemic form, so that its name needs no route."""
        codes = self._atc_of(ingredient)
        return bool(codes) and all(code.startswith(_LOCAL_GROUPS) for code in codes)

    def _atc_of(self, ingredient: str) -> set[str]:
        return self._atc.get(frozenset([ingredient]), set())

    def _concepts_of(self, ingredient: str) -> set[str]:
        substances = [Key("atc", atc) for atc in self._atc_of(ingredient) if self._contents(atc) == {ingredient}]
        keys = self._keys.get(frozenset([ingredient]), set())
        specific = self._maps.specific
        return specific([Key("drug", ingredient)]) or specific(substances) or specific(keys)

    def _by_code(self, key: Key) -> Drug:
        drug = self._made_of(self._maps.atc_of(key), key.system if key.system in ("ndc", "gsn", "rxnorm") else "atc")
        for step in sorted(self._maps.with_rxnorm(key)):
            if step.system == "rxnorm" and (reading := self.names.read(self._maps.titles.get(step, ""))).ingredients:
                atc = drug.atc or {
                    a for one in reading.ingredients for a in _for_route(self._atc_of(one), reading.route)
                }
                return Drug(reading.ingredients, frozenset(atc), reading.route, drug.how)
        return drug

    def _by_prescriptions(self, key: Key) -> Drug:
        """What most of a drug's prescriptions agree on. A name such as "bag" carries all sorts, and gets nothing."""
        aliases = self._maps.aliases.get(key, Counter())
        for system in ("ndc", "gsn"):
            votes: Counter[Drug] = Counter()
            for alias, rows in aliases.items():
                if alias.system == system and ((drug := self._by_code(alias)).atc or drug.ingredients):
                    votes[drug] += rows
            for drug, rows in votes.most_common(1):
                if 2 * rows > votes.total():
                    return drug
        return Drug()

    def _made_of(self, atc: Collection[str], how: str) -> Drug:
        routes = (route for route, groups in ATC_GROUPS.items() if atc and all(a.startswith(groups) for a in atc))
        ingredients = frozenset(ingredient for code in atc for ingredient in self._contents(code))
        return Drug(ingredients, frozenset(atc), next(routes, None), how)

    def _contents(self, atc: str) -> frozenset[str]:
        """What every drug with this code contains. A class has no such thing."""
        names = self._names_of.get(atc, ()) if len(atc) == _SUBSTANCE else ()
        readings = [ingredients for name in names if (ingredients := self.names.read(name).ingredients)]
        return frozenset.intersection(*readings) if readings else frozenset()


def _for_route(codes: Collection[str], route: str | None) -> list[str]:
    """Of the codes that ATC gives one substance, those for this route. With none named, a drug is taken as systemic."""
    local = [code for code in codes if route and code.startswith(ATC_GROUPS[route])]
    systemic = [code for code in codes if not code.startswith(_LOCAL_GROUPS)]
    return local or [code for code in systemic if not code.startswith(_SIDE_USES)] or systemic or list(codes)

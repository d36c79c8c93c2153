"""Take a diagnosis or procedure to the knowledge graph by the closest code that has a concept there."""

from collections.abc import Iterable, Iterator

from graphdb.mapping import icd
from graphdb.mapping.maps import Key, Link, Maps

_Rung = tuple[str, list[Key]]
_FEWEST_BRANCHES = 1 / 3
"""The share of a category's branches that must have a concept before they can stand for it."""


def climb(key: Key, maps: Maps) -> list[Link]:
    if (links := maps.exact(key)) or key.system not in icd.HIERARCHIES or not maps.concepts:
        return links
    same = [("equivalent", icd.equivalents(key)), ("name", [key])]
    return _first(same, maps) or _first(_broader(key), maps) or _narrower(key, maps)


def _broader(key: Key) -> Iterator[_Rung]:
    """Codes that say the same or less, closest first. A sibling says something else, and is never among them."""
    elsewhere = [ancestor for equivalent in icd.equivalents(key) for ancestor in icd.lineage(equivalent)]
    if not elsewhere:  # a group, or a code newer than the mappings: the category that holds most of it
        elsewhere = next(filter(None, map(icd.holders, icd.lineage(key))), [])[-1:]
    for ancestor in [key, *sorted([*icd.lineage(key)[1:], *elsewhere], key=lambda one: -len(one.code))]:
        yield "relative", [ancestor]
        yield from _unspecified(ancestor, key.system)
    for relative in icd.unspecified(key)[-1:]:
        for equivalent in icd.equivalents(relative):
            yield from (("relative", [ancestor]) for ancestor in icd.lineage(equivalent))


def _narrower(key: Key, maps: Maps) -> list[Link]:
    """Some cohorts record only categories. One with no concept of its own is what its branches are together."""
    branches = [
        _first([("narrower", [child]), ("narrower", icd.equivalents(child)), *_unspecified(child, key.system)], maps)
        for child in icd.children(key)
    ]
    if sum(map(bool, branches)) < max(2, _FEWEST_BRANCHES * len(branches)):
        return []
    via = {link.concept: link.via for links in branches for link in links}
    return [Link(concept, "narrower", via[concept]) for concept in sorted(via)]


def _unspecified(key: Key, home: str) -> Iterator[_Rung]:
    """Crossing between the versions twice strays too far, so only codes of the home system have equivalents."""
    for relative in icd.unspecified(key):
        yield "relative", [relative]
        if key.system == home:
            yield "relative", icd.equivalents(relative)


def _first(rungs: Iterable[_Rung], maps: Maps) -> list[Link]:
    """The concepts of the first rung that has any: those that a map gives its codes, else those named like them."""
    for how, codes in rungs:
        via = {concept: code for code in codes for concept in maps.specific([code])}
        if not via and how != "equivalent":
            via = {
                concept: code for code in codes for concept in maps.named(icd.title(code) or maps.titles.get(code, ""))
            }
        if via:
            return [Link(concept, how, " ".join(via[concept])) for concept in sorted(via)]
    return []

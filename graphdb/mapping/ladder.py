"""Take a diagnosis or procedure to the knowledge graph by the closest code that has a concept there."""

from collections.abc import Iterator

from graphdb.mapping import icd
from graphdb.mapping.maps import Key, Link, Maps


def climb(key: Key, maps: Maps) -> list[Link]:
    if (links := maps.exact(key)) or key.system not in icd.HIERARCHIES or not maps.concepts:
        return links
    for how, stand_ins in _rungs(key):
        via = {concept: " ".join(other) for other in stand_ins for concept in maps.specific([other])}
        if not via and how != "equivalent":
            titled = ((other, icd.title(other) or maps.titles.get(other, "")) for other in stand_ins)
            via = {concept: " ".join(other) for other, title in titled for concept in maps.named(title)}
        if via:
            return [Link(concept, how, via[concept]) for concept in sorted(via)]
    return []


def _rungs(key: Key) -> Iterator[tuple[str, list[Key]]]:
    """Closest first. A relative says the same as the code or less; a sibling says something else, and is never one."""
    yield "equivalent", icd.equivalents(key)
    yield "name", [key]
    elsewhere = [ancestor for equivalent in icd.equivalents(key) for ancestor in icd.lineage(equivalent)]
    if not elsewhere:  # a group, or a code newer than the mappings
        elsewhere = next(filter(None, map(icd.holders, icd.lineage(key))), [])
    for ancestor in [key, *sorted([*icd.lineage(key)[1:], *elsewhere], key=lambda one: -len(one.code))]:
        yield "relative", [ancestor]
        for relative in icd.unspecified(ancestor):
            yield "relative", [relative]
            yield "relative", icd.equivalents(relative)
    for relative in icd.unspecified(key)[-1:]:
        for equivalent in icd.equivalents(relative):
            yield from (("relative", [ancestor]) for ancestor in icd.lineage(equivalent))

"""How ICD codes relate: within a version by their digits, and across versions by CMS's General Equivalence Mappings."""

import csv
import re
from collections import Counter, defaultdict
from functools import cache
from os.path import commonprefix
from typing import NamedTuple

from graphdb.mapping.maps import Key
from graphdb.sources.code_names import cms_titles, icd_data
from graphdb.sources.code_systems import usual_form

HIERARCHIES = ("icd9cm", "icd10cm", "icd9proc", "icd10pcs")

_OTHER_VERSION = {"icd9cm": "icd10cm", "icd10cm": "icd9cm"}
_GEM_FILES = {"icd9cm": "icd9toicd10cmgem.csv", "icd10cm": "icd10cmtoicd9gem.csv"}
_SAYS_NO_MORE = re.compile(r"unspecified|not otherwise specified|\bNOS\b|without", re.IGNORECASE)
_VAGUE_STEMS = {
    "class",
    "compl",
    "disea",
    "disor",
    "elsew",
    "menti",
    "other",
    "speci",
    "syste",
    "unspe",
    "with",
    "witho",
}


class _Target(NamedTuple):
    scenario: int
    part: int
    """A code that takes several codes to express has a part for each."""
    code: str


def title(key: Key) -> str | None:
    return cms_titles(key.system).get(_undotted(key)) if key.system in _OTHER_VERSION else None


def lineage(key: Key) -> list[Key]:
    """The code, then its ancestors up to its category."""
    code = _undotted(key)
    return [_key(key.system, code[:end]) for end in range(len(code), _category_length(key.system, code) - 1, -1)]


def children(key: Key) -> list[Key]:
    if key.system not in _OTHER_VERSION:
        return []
    group = _undotted(key)
    branches = {leaf[: len(group) + 1] for leaf in _leaves(key.system, group)} - {group}
    return [_key(key.system, branch) for branch in sorted(branches)]


@cache
def unspecified(key: Key) -> list[Key]:
    """The descendants that say no more than the code does: 428.9, "Heart failure, unspecified", for 428."""
    if key.system not in _OTHER_VERSION:
        return []
    code, titles = _undotted(key), cms_titles(key.system)
    for ending in ("9", "90", "909", "0", "00"):
        leaf = code + ending
        is_conventional = ending == "9" and len(code) == _category_length(key.system, code)
        if _SAYS_NO_MORE.search(titles.get(leaf, "")) and (is_conventional or _speaks_for(key.system, leaf, code)):
            return lineage(_key(key.system, leaf))[: len(ending)][::-1]
    return []


@cache
def equivalents(key: Key) -> list[Key]:
    """The code in the other version; several where only together do they say the same."""
    if key.system not in _OTHER_VERSION:
        return []
    if targets := _gem(key.system).get(_undotted(key)):
        scenario = [target for target in targets if target.scenario == min(targets).scenario]
        parts = sorted({target.part for target in scenario})
        return [_choose(key, [target.code for target in scenario if target.part == part]) for part in parts]
    # The mappings list leaves only. Two groups are equivalent where each holds most of the other.
    return [group for group in holders(key) if key in holders(group)][-1:]


@cache
def holders(key: Key) -> list[Key]:
    """The codes of the other version that hold most of a group, narrowest first. Each of its branches has one vote."""
    if key.system not in _OTHER_VERSION:
        return []
    group = _undotted(key)
    leaves = _leaves(key.system, group)
    branches = Counter(leaf[: len(group) + 1] for leaf in leaves)
    votes: dict[Key, float] = defaultdict(float)
    for leaf in leaves:
        for holder in {one for target in equivalents(_key(key.system, leaf)) for one in lineage(target)}:
            votes[holder] += 1 / branches[leaf[: len(group) + 1]] / len(branches)
    return sorted((holder for holder, share in votes.items() if share > 0.501), key=lambda one: (-len(one.code), one))


def translations(key: Key) -> set[Key]:
    """Every code of the other version that either direction of the mappings pairs this one with."""
    if key.system not in _OTHER_VERSION:
        return set()
    code, other = _undotted(key), _OTHER_VERSION[key.system]
    paired = [*(target.code for target in _gem(key.system).get(code, ())), *_reversed_gem(other).get(code, ())]
    return {_key(other, one) for one in paired} or set(equivalents(key))


def leaves(key: Key) -> list[Key]:
    """The complete diagnoses at or under a code."""
    return [_key(key.system, leaf) for leaf in _leaves(key.system, _undotted(key))]


@cache
def _reversed_gem(system: str) -> dict[str, list[str]]:
    sources = defaultdict(list)
    for code, targets in _gem(system).items():
        for target in targets:
            sources[target.code].append(code)
    return dict(sources)


def _choose(key: Key, choices: list[str]) -> Key:
    """Each of several choices says more than the code does. Take what they share, else the one worded most alike."""
    other = _OTHER_VERSION[key.system]
    if len(shared := commonprefix(choices)) >= _category_length(other, choices[0]):  # noqa: RUF071 (no paths)
        return _key(other, shared)
    ours = _stems(key.system, _undotted(key))

    def likeness(code: str) -> tuple[float, int, int]:
        theirs = _stems(other, code)
        return len(ours & theirs) / (len(ours | theirs) or 1), -len(code), -len(cms_titles(other).get(code, ""))

    return _key(other, max(choices, key=likeness))


def _speaks_for(system: str, leaf: str, group: str) -> bool:
    """In a mixed group it does not: R00.0, "Tachycardia, unspecified", is only one abnormal heart beat."""
    stems = _stems(system, leaf)
    branch = leaf[: len(group) + 1]
    alike = [bool(stems & _stems(system, code)) for code in _leaves(system, group) if not code.startswith(branch)]
    return 2 * sum(alike) >= len(alike)


def _stems(system: str, code: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", cms_titles(system).get(code, "").lower())} - _VAGUE_STEMS


@cache
def _gem(system: str) -> dict[str, list[_Target]]:
    targets = defaultdict(list)
    for code, target, _, _, no_map, _, scenario, part in csv.reader(icd_data(_GEM_FILES[system]).splitlines()[1:]):
        if no_map == "0":
            targets[code].append(_Target(int(scenario), int(part), target))
    return dict(targets)


def _leaves(system: str, group: str) -> list[str]:
    return [leaf for leaf in _by_category(system).get(group[:3], ()) if leaf.startswith(group)]


@cache
def _by_category(system: str) -> dict[str, list[str]]:
    leaves = defaultdict(list)
    for code in _gem(system):
        leaves[code[:3]].append(code)
    return dict(leaves)


def _category_length(system: str, code: str) -> int:
    return 2 if system == "icd9proc" else 4 if system == "icd9cm" and code.startswith("E") else 3


def _undotted(key: Key) -> str:
    return key.code.replace(".", "")


@cache
def _key(system: str, undotted: str) -> Key:
    return Key(system, usual_form(system, undotted) or undotted)

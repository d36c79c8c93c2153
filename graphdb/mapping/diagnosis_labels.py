"""Diagnoses' labels at a coarser level, and the labels that stand for them in the other ICD version."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from graphdb.mapping import icd
from graphdb.mapping.maps import Key
from graphdb.sources.code_names import icd_data, official_name

VERSIONS = {"icd9cm", "icd10cm"}


class Label(NamedTuple):
    system: str
    code: str
    label_system: str
    label_code: str
    name: str | None
    recoded: bool


def diagnosis_labels(codes: Collection[Key], level: str, other_labels: Collection[Key] = ()) -> list[Label]:
    """Recodings lead only to labels that are in use: those of these codes, and `other_labels`."""
    diagnoses = [code for code in codes if code.system in VERSIONS]
    own = {code: label for code in diagnoses if level != "given" and (label := _label(code, level))}
    rows = [Label(*code, *label, _name(label), False) for code, label in own.items()]
    used = {*(own.get(code, code) for code in diagnoses), *other_labels}
    if {code.system for code in [*diagnoses, *other_labels]} >= VERSIONS:
        for code in diagnoses:
            wider = {one for other in icd.translations(code) for one in _labels_over(other, level)}
            rows += [Label(*code, *label, None, True) for label in sorted(wider & used - {own.get(code)})]
    return rows


def _labels_over(code: Key, level: str) -> list[Key]:
    """Where codes are as given, a file may have cut them short."""
    return icd.lineage(code) if level == "given" else [_label(code, level) or code]


def _label(code: Key, level: str) -> Key | None:
    if level == "category":
        return icd.lineage(code)[-1]
    classes = map(_ccs_of_group, [*icd.unspecified(code)[-1:], *icd.lineage(code)])
    return next((Key("ccs", number) for number in classes if number), None)


def _name(label: Key) -> str | None:
    return _ccs()[1][label.code] if label.system == "ccs" else official_name(*label)


@cache
def _ccs_of_group(group: Key) -> str | None:
    """The class of most of its complete codes. CCS is defined on ICD-9, so ICD-10 goes by its equivalent."""
    leaves = icd.leaves(group)
    if group.system == "icd10cm":
        votes = Counter(_ccs_of_group(other) for leaf in leaves for other in icd.equivalents(leaf)[:1])
    else:
        votes = Counter(_ccs()[0].get(leaf.code.replace(".", "")) for leaf in leaves)
    return next((number for number, count in votes.items() if 2 * count > len(leaves)), None)


@cache
def _ccs() -> tuple[dict[str, str], dict[str, str]]:
    """The class of each ICD-9 code, and each class's name."""
    found = re.findall(r"(?m)^(\d+) +(.+)\n((?:[ \t]+.*\n?)*)", icd_data("CCS-SingleDiagnosisGrouper.txt"))
    classes = {code: number for number, _, codes in found for code in codes.split()}
    return classes, {number: name.strip() for number, name, _ in found}

"""The code systems that medkg knows, and the usual form of their codes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from unicodedata import normalize

from graphdb.errors import GraphError
from graphdb.schema import CODE_KINDS


@dataclass(frozen=True)
class CodeSystem:
    kind: str
    usual_form: Callable[[str], str | None]
    """None for text that cannot be a code of this system."""


def _dotted(category: str, most_decimals: int, padded_to: int = 0, symbol: str = r"\d") -> Callable[[str], str | None]:
    pattern = re.compile(rf"({category})\.?({symbol}{{0,{most_decimals}}})", re.ASCII)

    def usual_form(text: str) -> str | None:
        head, dot, tail = text.upper().replace(",", ".").partition(".")
        # Only a dot shows where lost zeros belong: 38.9 is 038.9, but 42 may be 042 or 004.2.
        match = pattern.fullmatch(f"{head.zfill(padded_to)}.{tail}" if dot and head else head)
        return ".".join(filter(None, match.groups())) if match else None

    return usual_form


def _matching(pattern: str) -> Callable[[str], str | None]:
    return lambda text: text.upper() if re.fullmatch(pattern, text.upper(), re.ASCII) else None


def _number(width: int) -> Callable[[str], str | None]:
    def usual_form(text: str) -> str | None:
        match = re.fullmatch(r"0*([1-9]\d{0,10})(\.0)?", text, re.ASCII)
        return match[1].zfill(width) if match else None

    return usual_form


def _ndc(text: str) -> str | None:
    if parts := re.fullmatch(r"(\d{4,5})-(\d{3,4})-(\d{1,2})", text):
        text = parts[1].zfill(5) + parts[2].zfill(4) + parts[3].zfill(2)
    return _number(11)(text)


SYSTEMS = {
    "icd9cm": CodeSystem("diagnosis", _dotted(r"\d{3}|V\d{2}|E\d{3}", 2, padded_to=3)),
    "icd10cm": CodeSystem("diagnosis", _dotted(r"(?:[A-Z]\d|QA)[\dA-Z]", 4, symbol=r"[\dA-Z]")),
    "icd9proc": CodeSystem("procedure", _dotted(r"\d{2}", 2, padded_to=2)),
    # 210093 is no code, but what a spreadsheet leaves of 0210093.
    "icd10pcs": CodeSystem("procedure", _matching(r"(?![1-9]\d{4,5}$)[\dA-Z]{3,7}")),
    "ndc": CodeSystem("medication", _ndc),
    "gsn": CodeSystem("medication", _number(6)),
    "rxnorm": CodeSystem("medication", _number(0)),
    "atc": CodeSystem("medication", _matching(r"[A-Z](\d\d([A-Z]([A-Z](\d\d)?)?)?)?")),
    "drug": CodeSystem("medication", lambda text: " ".join(normalize("NFC", text).lower().split()) or None),
}
BY_PREFIX = ("icd9cm", "icd10cm", "icd9proc", "icd10pcs", "atc")
"""In these a code starts with the codes that it falls under."""
_ALIASES = {"icd9": "icd9cm", "icd10": "icd10cm", "icd9pcs": "icd9proc", "rxcui": "rxnorm"}


def system_name(text: str) -> str:
    """`ICD-9-CM` is `icd9cm`; a system of the user's own is put in lower case."""
    bare = re.sub(r"[\W_]", "", text.lower())
    return _ALIASES.get(bare, bare if bare in SYSTEMS else text.lower())


def usual_form(system: str, code: str) -> str | None:
    if system not in SYSTEMS:
        return None if re.fullmatch(r"(?i)\d([.,]\d+)?E\+\d+", code) else code  # a spreadsheet's rounding
    return SYSTEMS[system].usual_form(code if system == "drug" else normalize("NFKC", code))


def kinds_of_systems(own: Mapping[str, str]) -> dict[str, str]:
    """Whether each holds diagnoses, procedures or medications: ours, and the user's own."""
    for system, kind in own.items():
        if kind.lower() not in CODE_KINDS:
            raise GraphError(f"--kind {system}={kind}: the kind must be one of {', '.join(CODE_KINDS)}.")
    ours = {name: system.kind for name, system in SYSTEMS.items()}
    return ours | {system_name(system): kind.lower() for system, kind in own.items()}

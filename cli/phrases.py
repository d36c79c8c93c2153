"""From the phrases that a user typed to the codes that a run knows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from graphdb.mapping import icd
from graphdb.mapping.conditions import Titles, stand_ins, wordings
from graphdb.mapping.diagnosis_labels import diagnosis_labels
from graphdb.mapping.maps import Key
from graphdb.sources.code_names import official_name
from ml import checkpoint, lay
from ml.errors import RunError
from ml.runs import Run

Ask = Callable[[str, Sequence[str]], int]
"""From a phrase and the diagnoses that it may mean, to the place of the right one."""


@dataclass(frozen=True)
class Taken:
    phrase: str
    how: str
    """code, name, spelling, lay wording, your choice, or why it was passed over"""
    kind: str | None = None
    system: str | None = None
    code: str | None = None
    name: str | None = None


def refuse(phrase: str, choices: Sequence[str]) -> int:
    offer = (
        f"It may mean: {'; '.join(choices)}. Write the code."
        if choices
        else "Write its code or ICD's name for it, or try --lay."
    )
    raise RunError(f"It is not clear which diagnosis {phrase!r} is. {offer}")


def everyday_matches(phrase: str, names: Mapping[Key, str]) -> tuple[list[Key], bool]:
    """The most alike codes, and whether the first is sure."""
    keys, texts = zip(*wordings(names).items(), strict=True)
    places, is_sure = lay.nearest(phrase, texts, [_family(key) for key in keys])
    return [keys[place] for place in places], is_sure


def _family(code: Key) -> str:
    """Its category, in ICD-10 where it has one there."""
    return (next(iter(icd.equivalents(code)), code) if code.system == "icd9cm" else code).code[:3]


class Matcher:
    def __init__(self, run: Run, *, use_lay: bool = False, ask: Ask = refuse) -> None:
        known = checkpoint.readable_codes(run).query("kind in ('diagnosis', 'procedure')")
        self._kinds = {Key(system, code): kind for kind, system, code, _ in known.itertuples(index=False)}
        self._names = dict(zip(self._kinds, known.drop_duplicates(["system", "code"])["name"], strict=True))
        self._level, self._use_lay, self._ask = checkpoint.design_of(run).diagnosis_level, use_lay, ask
        self._titles = Titles(self._names)
        if not self._names:
            raise RunError(f"Run {run.name} knows no diagnoses, so it cannot recommend from them.")

    def take(self, phrase: str) -> Taken:
        reading = self._titles.read(phrase)
        if reading.codes:
            return self._taken(phrase, reading.how, reading.codes)
        choices = self._titles.suggestions(phrase)
        if self._use_lay and reading.how != "code":
            choices, is_sure = everyday_matches(phrase, self._names)
            if is_sure:
                taken = self._taken(phrase, "lay wording", choices[:1])
                choices = [key for key in self._names if _family(key) == _family(choices[0])]
                if taken.code or not choices:
                    return taken
        offered = [f"{':'.join(key)} {self._names.get(key) or official_name(*key) or ''}".strip() for key in choices]
        return self._taken(phrase, "your choice", [choices[(self._ask if choices else refuse)(phrase, offered)]])

    def _label(self, code: Key) -> Key:
        found = [row for row in diagnosis_labels([code], self._level) if not row.recoded]
        return Key(found[0].label_system, found[0].label_code) if found else code

    def _taken(self, phrase: str, how: str, codes: Sequence[Key]) -> Taken:
        """As one of these codes, or else as a label that says the same or less."""
        labels = (self._label(other) for code in codes for other in stand_ins(code))
        if key := next((label for label in (*codes, *labels) if label in self._names), None):
            return Taken(phrase, how, self._kinds[key], *key, self._names[key])
        return Taken(phrase, f"passed over: the run has not seen {codes[0].code}")

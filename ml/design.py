"""The choices that set a study's cohort and labels. Runs with one design can be compared."""

from dataclasses import dataclass
from typing import Literal

from ml.ranges import Count


@dataclass(frozen=True, kw_only=True)
class Design:
    drug_level: Literal["given", "atc4", "atc3"] = "given"
    rules: Literal["safedrug"] | None = None
    """A published set of rules that narrows the cohort."""
    items: Literal["all", "drugs"] = "all"
    """What the top-N task hides and ranks."""
    severity: Literal["unknown", "minor", "moderate", "major"] = "moderate"
    """The least that counts as an interaction."""
    training_patients: Count | None = None
    """Train on only so many. Validation and test patients stay the same."""

    @property
    def label_level(self) -> str:
        return "atc3" if self.rules == "safedrug" and self.drug_level == "given" else self.drug_level


STANDARD = Design()

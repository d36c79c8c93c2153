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
    training_patients: Count | None = None
    """Train on only so many. Validation and test patients stay the same."""


STANDARD = Design()

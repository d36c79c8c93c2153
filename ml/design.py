"""The choices that set a study's cohort and labels. Runs with one design can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ml.ranges import Count, Positive

DiagnosisLevel = Literal["given", "category", "ccs"]


@dataclass(frozen=True, kw_only=True)
class Design:
    drug_level: Literal["given", "atc4", "atc3"] = "given"
    diagnosis_level: DiagnosisLevel = "given"
    rules: Literal["safedrug"] | None = None
    """A published set of rules that narrows the cohort."""
    items: Literal["all", "drugs"] = "all"
    """What the top-N task hides and ranks."""
    severity: Literal["unknown", "minor", "moderate", "major"] = "moderate"
    """The least that counts as an interaction."""
    training_patients: Count | None = None
    """Train on only so many. Validation and test patients stay the same."""
    split: Literal["random", "time"] | Mapping[str, Literal["train", "validation", "test"]] = "random"
    """How patients are split, or each one's fold."""
    horizon: Positive | None = None
    """Predict all diagnoses within so many days, and not those of the next visit."""
    demographics: bool = False
    """Models read age and sex."""

    @property
    def label_level(self) -> str:
        return "atc3" if self.rules == "safedrug" and self.drug_level == "given" else self.drug_level

    def described(self) -> dict[str, Any]:
        """Without any patient's id."""
        return vars(self) | {"split": self.split if isinstance(self.split, str) else "file"}


STANDARD = Design()

"""How much of the graph an encoder reads, and how much weight it gives it."""

from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Ge

from ml.errors import RunError
from ml.knowledge import Reach
from ml.models.model import added
from ml.models.sequence import PAPER, SequenceSettings
from ml.ranges import Count, Share

PAPER_PREDICATES = (
    "AFFECTS", "AUGMENTS", "CAUSES", "DIAGNOSES", "INTERACTS_WITH", "PART_OF", "PRECEDES", "PREDISPOSES", "PRODUCES",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class GraphSettings(SequenceSettings):
    hops: Count = 2
    self_weight: Share = 0.8
    """Lambda in HAR's equation 8. At 1 the graph has no say."""
    fan_out: Count | None = 16
    """Of each concept's edges, this many with the most evidence."""
    mapped_fan_out: Annotated[int, Ge(0)] = added(8, formerly=0)
    """Besides, this many from mapped concepts. Only those can explain a prediction, and few of them make the cap."""
    paper_scope: bool = False
    """Only nine predicates, among the concepts that a code maps to."""

    @property
    def depth(self) -> int:
        """The farthest that a message travels."""
        return self.hops

    @property
    def reach(self) -> Reach:
        predicates, extra = PAPER_PREDICATES if self.paper_scope else None, self.mapped_fan_out if self.fan_out else 0
        return Reach(self.depth, self.fan_out, predicates, self.paper_scope, mapped_fan_out=extra)


@dataclass(frozen=True, kw_only=True)
class LayeredSettings(GraphSettings):
    layers: Count | None = added(None, formerly=None)
    """By default as many as hops."""

    def __post_init__(self) -> None:
        # Past the hops, a concept's value depends on where each visit's subgraph ends, so visits could share nothing.
        if self.depth > self.hops:
            raise RunError(f"{self.layers} layers need at least as many hops, not {self.hops}. Raise --hops.")

    @property
    def depth(self) -> int:
        return self.layers or self.hops


SCOPES: dict[str, dict[str, Any]] = {
    "narrow": {"paper_scope": True, "fan_out": None},
    "wide": {"paper_scope": False, "fan_out": GraphSettings.fan_out},
}
PUBLISHED = vars(PAPER) | SCOPES["narrow"]
"""What all encoders had in the HAR paper's experiments."""

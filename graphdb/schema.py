"""The names and the version of the graph's format."""

FORMAT_VERSION = 2

CODE_KINDS = ("diagnosis", "procedure", "medication")
RECORD_TYPES = {kind: f"HAS_{kind.upper()}" for kind in CODE_KINDS}

SEVERITIES = ("unknown", "minor", "moderate", "major")
"""Of an interaction, the worst last."""

OWN_TYPES = (
    "HAS_VISIT", "NEXT", *RECORD_TYPES.values(), "MAPS_TO", "IN_CLASS", "DDI",
    "PREDICTED", "RECOMMENDED", "ATTENDS", "DENOISED",
)  # fmt: skip
"""Relationship types with a meaning of ours, which a source's predicate must never take."""

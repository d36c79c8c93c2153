"""`kg compare`, `kg tune` and `kg reproduce`."""

from cli.studies.comparing import compare
from cli.studies.reproducing import reproduce
from cli.studies.tuning import tune

__all__ = ["compare", "reproduce", "tune"]

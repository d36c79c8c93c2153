"""The error that users are meant to read."""


class RunError(Exception):
    """A problem with a run, its options or its cohort. The message names the cause and the remedy."""

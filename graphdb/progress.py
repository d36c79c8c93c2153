"""How long jobs report to whoever is watching."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, how much of it is done, and the total where it is known."""


def silent(activity: str, done: int, total: int | None) -> None:
    """Report to nobody."""

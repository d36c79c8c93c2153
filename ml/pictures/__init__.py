"""Charts, drawn with Matplotlib and no window."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, RED, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#A5ABB6"
_STYLE: Any = {
    "text.parse_math": False,  # users' text stays text
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "axes.prop_cycle": cycler(color=[BLUE, RED, GREEN, "#E69F00", "#CC79A7", "#56B4E9", "#34495E", GREY]),
}


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    """Draw and save it within the block."""
    with matplotlib.rc_context(_STYLE):
        yield Figure((width, height), layout="constrained")

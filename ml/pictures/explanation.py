"""An explanation as a picture: the patient's codes on the left, and what they drive on the right."""

from pathlib import Path
from textwrap import fill

import numpy as np

from ml.explaining import Explanation
from ml.files import draft_of
from ml.pictures import BLUE, GREEN, GREY, RED, figure
from ml.wording import heading, labelled, links

_LEFT, _RIGHT = 0.27, 0.71
_KEY = "Grey: the score falls without that code, the wider the further. Green: an edge of the knowledge graph."


def draw(explanation: Explanation, file: Path) -> None:
    predictions = explanation.predictions
    codes = dict.fromkeys(
        labelled(one.code, one.name) for found in predictions for one in [*found.drivers, *found.paths]
    )
    rows = max(len(codes), len(predictions), 2)
    lefts = dict(zip(codes, np.linspace(1, 0, len(codes) + 2)[1:-1], strict=True))
    with figure(12, 1.2 + 0.7 * rows) as picture, draft_of(file) as draft:
        axes = picture.add_subplot(xlim=(0, 1), ylim=(0, 1), title=f"{explanation.run}, patient {explanation.patient}")
        axes.set_axis_off()
        picture.supxlabel(_KEY, size=9)

        def box(text: str, x: float, y: float, colour: str) -> None:
            side, frame = "right" if x == _LEFT else "left", {"boxstyle": "round", "fc": "white", "ec": colour}
            axes.text(x, y, text, ha=side, va="center", bbox=frame, in_layout=False)

        for text, y in lefts.items():
            box(fill(text, 44, max_lines=2), _LEFT, y, BLUE)
        for found, y in zip(predictions, np.linspace(1, 0, len(predictions) + 2)[1:-1], strict=True):
            paths = [path for path in found.paths if path.triple]
            remarks = ["had before"] * (found.had_in_visits > 0) + ["no edge supports it"] * (not paths)
            remarks += ["interacts"] * bool(found.interacts_with)
            box("\n".join(filter(None, [fill(heading(found), 48, max_lines=3), ", ".join(remarks)])), _RIGHT, y, RED)
            for driver in found.drivers:
                start, width = lefts[labelled(driver.code, driver.name)], min(driver.fall / abs(found.score), 1)
                axes.plot([_LEFT, _RIGHT], [start, y], color=GREY, linewidth=1 + 7 * width, solid_capstyle="butt")
            for turn, path in enumerate(paths):
                start, along = lefts[labelled(path.code, path.name)], 0.8 - 0.22 * turn
                axes.plot([_LEFT, _RIGHT], [start, y], color=GREEN, linewidth=1.5)
                place = _LEFT + along * (_RIGHT - _LEFT), start + along * (y - start)
                frame, link = {"fc": "white", "ec": "none", "pad": 1}, next(iter(links(path)), None)
                arrow = f"← {path.predicate}" if path.inverse else f"{path.predicate} →"
                axes.text(*place, arrow, color=GREEN, ha="center", va="center", size=8, bbox=frame, url=link)
        picture.savefig(draft, dpi=130)

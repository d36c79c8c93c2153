"""A report's charts, each as an address that holds the whole picture."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ml.pictures import GREY, RED, figure

Rows = Sequence[Mapping[str, Any]]


class Charts(dict[str, str]):
    """By title."""

    def learning(self, epochs: Rows, best: int, metric: str) -> None:
        table = pd.DataFrame(epochs)
        with self._chart("Learning curve", xlabel="epoch", ylabel=f"validation {metric}") as axes:
            axes.plot(table["number"], table["validation"], marker="o")
            axes.axvline(best, color=GREY, linestyle=":")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            right = axes.twinx()
            right.plot(table["number"], table["loss"], color=RED)
            right.set_ylabel("training loss", color=RED)

    def by_frequency(self, accuracies: Mapping[str, Sequence[float]]) -> None:
        table = pd.DataFrame(accuracies, ["rarest", "2nd", "3rd", "4th", "commonest"], dtype=float)
        with self._chart(
            "Accuracy by code frequency", xlabel="fifths of the training labels", ylabel="accuracy@20"
        ) as axes:
            _lines(axes, table.T)

    def calibration(self, bins: Rows) -> None:
        table = pd.DataFrame(bins)
        with self._chart("Calibration of the top ten ranks", xlabel="score", ylabel="share that came true") as axes:
            axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
            axes.scatter(
                table["score"], table["hit_rate"], s=10 + 200 * table["predictions"] / table["predictions"].max()
            )

    def attention(self, shares: pd.DataFrame) -> None:
        with self._chart(
            "Relation attention by stage", xlabel="the patient's visit", ylabel="share of attention"
        ) as axes:
            _lines(axes, shares)

    def interactions(self, limits: Rows, real_rate: float) -> None:
        table = pd.DataFrame(limits)
        with self._chart("Accuracy against interaction rate", xlabel="interaction rate", ylabel="Jaccard") as axes:
            axes.plot(table["interaction_rate"], table["jaccard"], marker="o", label="each --interaction-limit")
            axes.axvline(real_rate, color=GREY, linestyle=":", label="real prescriptions")
            axes.legend()

    @contextmanager
    def _chart(self, title: str, **labels: Any) -> Iterator[Axes]:
        with figure(5.4, 3.1) as picture:
            yield picture.add_subplot(**labels)
            picture.savefig(text := io.BytesIO(), format="svg", metadata={"Creator": None, "Date": None})
        self[title] = f"data:image/svg+xml;base64,{base64.b64encode(text.getvalue()).decode()}"


def _lines(axes: Axes, table: pd.DataFrame) -> None:
    lines = [axes.plot(table.columns, row, marker="o")[0] for row in table.to_numpy()]
    axes.legend(lines, table.index, fontsize=7, loc="upper left", bbox_to_anchor=(1, 1))
    axes.set_ylim(bottom=0)

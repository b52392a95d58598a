"""The plots that several pages share. Users' text is drawn as typed, never as mathtext."""

import re
import threading
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Literal

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

INK = "#1d2733"
GREY = "#8793a1"
BLUE = "#1f66ad"
ORANGE = "#d9822b"
GREEN = "#21774a"
RED = "#b92d22"
HALF, WIDE = (5.0, 3.5), (10.0, 3.4)  # inches: two to a row, and the page's whole width
LONGEST_LABEL = 34

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser draws the text, and has fonts for every script
    "svg.hashsalt": "cemcast",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, GREY, "#7b52ab"]),
    "legend.frameon": False,
    "date.converter": "concise",
}
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_DRAWING = threading.Lock()  # Matplotlib's settings and the warning filters are shared by threads


@dataclass(frozen=True)
class Plot:
    """A caption, and a function that paints one set of axes when the image is asked for."""

    caption: str
    paint: Callable[[Axes], object]
    size: tuple[float, float] = HALF

    @property
    def wide(self) -> bool:
        return self.size[0] > 1.5 * HALF[0]

    @property
    def uri(self) -> str:
        svg = _NOT_IN_XML.sub(b" ", self.image("svg"))
        return "data:image/svg+xml;base64," + b64encode(svg).decode()

    def image(self, kind: Literal["png", "svg"] = "png") -> bytes:
        with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
            figure = Figure(self.size, dpi=144, layout="constrained")
            self.paint(figure.add_subplot())
            # Left to `savefig`, the layout would cost a second drawing of the whole figure.
            ConstrainedLayoutEngine().execute(figure)
            figure.set_layout_engine(None)
            out = BytesIO()
            figure.savefig(out, format=kind, metadata={"Date": None} if kind == "svg" else None)
        return out.getvalue()


def scatter(axes: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> Any:
    """Draw points, smaller and as a bitmap when there are many, to keep the page's file small."""
    many = np.size(x) > 200
    style = {"s": 9 if many else 22, "alpha": 0.65, "linewidths": 0, "rasterized": many} | style
    return axes.scatter(x, y, **style)


def predicted_against_true(
    true: ArrayLike, predicted: ArrayLike, caption: str, unit: str = ""
) -> Plot:
    def paint(axes: Axes) -> None:
        scatter(axes, true, predicted)
        ends = (*axes.get_xlim(), *axes.get_ylim())
        span = min(ends), max(ends)
        axes.plot(span, span, color=GREY, linewidth=1)
        axes.set(xlim=span, ylim=span, xlabel=_in("Measured", unit), ylabel=_in("Predicted", unit))

    return Plot(caption, paint)


def residuals(true: ArrayLike, predicted: ArrayLike, caption: str, unit: str = "") -> Plot:
    def paint(axes: Axes) -> None:
        scatter(axes, predicted, np.asarray(true) - np.asarray(predicted))
        axes.axhline(0, color=GREY, linewidth=1)
        axes.set(xlabel=_in("Predicted", unit), ylabel=_in("Measured − predicted", unit))

    return Plot(caption, paint)


def histogram(values: ArrayLike, caption: str, label: str) -> Plot:
    def paint(axes: Axes) -> None:
        numbers = np.asarray(values, dtype=float)
        numbers = numbers[np.isfinite(numbers)]
        axes.hist(numbers, bins=int(np.clip(np.sqrt(len(numbers)), 5, 40)), edgecolor="white")
        axes.set(xlabel=label, ylabel="Count")

    return Plot(caption, paint)


def bars(values: pd.Series | pd.DataFrame, caption: str, label: str) -> Plot:
    """Plot a labelled bar for each row, or a group of bars."""
    table = pd.DataFrame(values)
    groups = table.shape[1]

    def paint(axes: Axes) -> None:
        drawn: list[Any] = []
        digits = _decimals(table)
        for number in range(groups):
            places = np.arange(len(table)) + (number - (groups - 1) / 2) * 0.8 / groups
            drawn.append(axes.barh(places, table.iloc[:, number], 0.8 / groups))
            axes.bar_label(drawn[-1], fmt=f"{{:z,.{digits}f}}", padding=3, fontsize=8)
        if groups > 1:
            axes.figure.legend(drawn, shortened(table.columns), loc="outside upper center", ncols=3)
        axes.set_yticks(range(len(table)), shortened(table.index))
        axes.set_ylim(max(len(table), 1) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.margins(x=0.2)
        axes.set_xlabel(label)

    rows = len(table) * max(1, groups * 0.6)
    return Plot(caption, paint, (HALF[0], max(2.0, 0.9 + 0.27 * rows)))


def correlation_map(table: pd.DataFrame, caption: str) -> Plot:
    """Plot Pearson's r between each pair of numeric columns."""

    def paint(axes: Axes) -> None:
        r = table.corr(numeric_only=True)
        shown = axes.imshow(r, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
        size = 9 if len(r) <= 12 else 7
        axes.set_xticks(range(len(r)), shortened(r.columns), rotation=90, fontsize=size)
        axes.set_yticks(range(len(r)), shortened(r.columns), fontsize=size)
        for (row, column), value in np.ndenumerate(r if len(r) <= 10 else []):
            colour = "white" if abs(value) > 0.6 else INK
            text = "" if np.isnan(value) else f"{value:z.2f}"
            axes.text(column, row, text, ha="center", va="center", fontsize=7, color=colour)
        axes.figure.colorbar(shown, shrink=0.7, label="Pearson's r")

    return Plot(caption, paint, (HALF[0], 4.4))


def shortened(names: Iterable[Any]) -> list[str]:
    """Cut each name that is too long for an axis, and end it with an ellipsis."""
    texts = map(str, names)
    return [t if len(t) <= LONGEST_LABEL else t[: LONGEST_LABEL - 1] + "…" for t in texts]


def _decimals(table: pd.DataFrame) -> int:
    """Count the decimals that show three significant digits of the largest value."""
    largest = table.abs().max(axis=None)
    return max(0, 2 - int(np.floor(np.log10(largest)))) if 0 < largest < np.inf else 0


def _in(quantity: str, unit: str) -> str:
    return f"{quantity}, {unit}" if unit else quantity

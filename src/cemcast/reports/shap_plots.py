"""The summary, waterfall and dependence plots, which the `shap` package draws.

`shares` holds SHAP values and `values` the inputs themselves, each with a row per sample and a
column per input. `shap` is imported only when a plot is drawn, since most runs draw none.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.ticker import FixedFormatter

from cemcast.reports.plots import BLUE, Plot, shortened

MOST_INPUTS = 12  # in one plot


def summary(shares: pd.DataFrame, values: pd.DataFrame, caption: str, label: str) -> Plot:
    """Plot every sample's SHAP values, coloured by the input. A blank or text input is grey."""

    def paint(axes: Axes) -> None:
        with _shap_on(axes) as shap:
            shap.plots.beeswarm(
                _explanation(shares, values),
                MOST_INPUTS,
                ax=axes,
                plot_size=None,
                show=False,
                group_remaining_features=False,  # their sum would get the colours of one of them
            )
        axes.set_xlabel(label)

    return Plot(caption, paint, (7.0, 1.5 + 0.35 * min(shares.shape[1], MOST_INPUTS)))


def waterfall(
    base: float, shares: pd.DataFrame, values: pd.DataFrame, caption: str, label: str
) -> Plot:
    """Plot the steps from the base value to the prediction, for the one row of `shares`."""

    def paint(axes: Axes) -> None:
        with _shap_on(axes) as shap:
            shap.plots.waterfall(_explanation(shares, values, base)[0], MOST_INPUTS, show=False)
        axes.set_xlabel(label, fontsize=13, labelpad=20)
        for twin in axes.figure.axes[1:]:  # these hold only shap's own E[f(X)] and f(x)
            plain = [text.get_text().replace("$", "") for text in twin.get_xticklabels()]
            twin.xaxis.set_major_formatter(FixedFormatter(plain))

    return Plot(caption, paint)


def dependence(shares: pd.DataFrame, values: pd.DataFrame, name: str, caption: str) -> Plot:
    """Plot one input's SHAP values against the input's own values."""

    def paint(axes: Axes) -> None:
        with _shap_on(axes) as shap:
            explained = _explanation(shares[[name]], values)[:, 0]
            # Its histogram takes a ratio with few levels for a count, and squeezes the axis.
            shap.plots.scatter(explained, BLUE, hist=False, ax=axes, show=False)
        axes.set_ylabel("SHAP value")

    return Plot(caption, paint, (7.0, 4.2))


def _explanation(shares: pd.DataFrame, values: pd.DataFrame, base: float = 0.0) -> Any:
    import shap

    numbers = values.loc[shares.index, shares.columns].apply(pd.to_numeric, errors="coerce")
    return shap.Explanation(
        shares.to_numpy(float),
        np.full(len(shares), base),
        numbers.to_numpy(float),
        feature_names=shortened(shares.columns),
    )


@contextmanager
def _shap_on(axes: Axes) -> Iterator[Any]:
    """Give the `shap` package, set up to draw on these axes, and undo that afterwards.

    shap draws on pyplot's current figure and spreads its points with NumPy's global generator.
    Handing pyplot our own figure keeps it from choosing a backend, which might need a display,
    and the seed makes a plot the same each time. `Plot.image` lets one thread in at a time.
    """
    import shap
    from matplotlib import pyplot

    figure = axes.figure.figure
    FigureCanvasAgg.new_manager(figure, id(figure))
    pyplot.figure(figure)
    random_state = np.random.get_state()
    np.random.seed(0)
    try:
        yield shap
    finally:
        np.random.set_state(random_state)
        pyplot.close(figure)

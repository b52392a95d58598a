"""The page of `study augment`."""

import pandas as pd
from matplotlib.axes import Axes

from cemcast.reports import plots, shap_plots
from cemcast.reports.page import Block, Bullets, Heading, Table, Tiles, render_page, show
from cemcast.reports.plots import GREY, Plot
from cemcast.studies.augment.study import PLAIN, Augmentation
from cemcast.studies.tables.headers import short, short_names
from cemcast.studies.tables.units import labelled, squared, with_unit

ALE_PLOTS = 12
_HEADINGS = {
    "pattern": "Pattern",
    "round": "Round",
    "validation_mse": "Validation MSE",
    "test_mse": "Test MSE",
    "in_system_mse": "Test MSE, in system",
    "out_of_system_mse": "Test MSE, out of system",
    "r2": "R²",
    "mae": "MAE",
    "mape": "MAPE, %",
}


def render_augment(study: Augmentation) -> str:
    kept = "plain network" if study.pattern == PLAIN else f"{study.pattern}, round {study.round}"
    unit = study.units.of(study.real.target)
    tiles = {
        "Kept": kept,
        "Test MSE": with_unit(show(study.metrics["test_mse"]), squared(unit)),
        "Test MAE": with_unit(show(study.metrics["mae"]), unit),
        "Test R²": show(study.metrics["r2"]),
    }
    blocks: list[Block] = [
        Tiles(tiles),
        Bullets(study.summary),
        *_rounds(study, unit),
        *_learned(study, unit),
    ]
    return render_page(f"Virtual samples for {short(study.real.target)}", blocks)


def _rounds(study: Augmentation, unit: str) -> list[Block]:
    rounds, predictions = study.tables["rounds"], study.tables["predictions"]
    test = predictions[predictions["role"] == "test"]
    errors = rounds[["validation_mse", "in_system_mse", "out_of_system_mse"]].dropna(axis=1)
    return [
        Heading("Do virtual samples help?"),
        "A system is the set of components present. Pattern A draws virtual compositions within "
        "the real systems, and pattern B half of them outside. The last round's network labels "
        "them, so they can smooth a model but add no knowledge. Validation and test rows are all "
        "real, and the test rows play no part in the choice.",
        Table(
            rounds[list(_HEADINGS)].rename(columns=_HEADINGS),
            f"MSE in {squared(unit)}, and MAE in {unit}" if unit else "",
            strong=list(rounds.index[rounds["kept"]]),
        ),
        [
            *(_by_round(rounds, column, unit) for column in errors),
            plots.predicted_against_true(test["actual"], test["predicted"], "The test rows", unit),
        ],
    ]


def _by_round(rounds: pd.DataFrame, column: str, unit: str) -> Plot:
    def paint(axes: Axes) -> None:
        plain = rounds[column].iloc[0]
        axes.axhline(plain, color=GREY, linewidth=1, label="plain")
        for pattern, rows in rounds.iloc[1:].groupby("pattern"):
            axes.plot([0, *rows["round"]], [plain, *rows[column]], "o-", label=f"pattern {pattern}")
        axes.set(
            xlabel="Round", ylabel=labelled("MSE", squared(unit)), xticks=rounds["round"].unique()
        )
        axes.set_ylim(0, rounds[column].max() * 1.15)
        axes.legend()

    return Plot(_HEADINGS[column], paint)


def _learned(study: Augmentation, unit: str) -> list[Block]:
    rises = study.tables["importance"].set_index("input")["mse_rise"]
    shap, curves = study.tables["shap"], dict(list(study.tables["ale"].groupby("input")))
    values = study.real.values.loc[shap.iloc[:, 0] - 1].reset_index(drop=True)
    names, change = short_names(values), labelled("Change in the prediction", unit)
    shares, values = shap.iloc[:, 1:].rename(columns=names), values.rename(columns=names)
    return [
        Heading("What has the network learned?"),
        "In the importances and the curves, the other components shrink or grow in proportion to "
        "keep the total. SHAP values mix real rows freely, so they don't keep it.",
        [
            plots.bars(
                rises.rename(short),
                "Importance on the test rows",
                labelled("Rise in MSE when shuffled", squared(unit)),
            ),
            shap_plots.summary(shares, values, "SHAP values", change),
        ],
        Heading("Accumulated local effects", 3),
        [
            _curve(study.units.axis(name), curves[name], change)
            for name in rises.index[:ALE_PLOTS]
            if name in curves
        ],
    ]


def _curve(name: str, curve: pd.DataFrame, change: str) -> Plot:
    def paint(axes: Axes) -> None:
        axes.axhline(0, color=GREY, linewidth=1)
        axes.plot(curve["value"], curve["effect"], "o-", markersize=3)
        axes.set(xlabel=name, ylabel=change)

    return Plot(name, paint, (plots.HALF[0], 2.5))

"""The page of `study fit`."""

from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from cemcast.reports import plots, shap_plots
from cemcast.reports.page import Block, Bullets, Folded, Heading, Table, Tiles, render_page
from cemcast.studies.fit.study import Fit
from cemcast.studies.fit.validation import CHOSEN
from cemcast.studies.tables.headers import short, short_names
from cemcast.studies.tables.units import labelled, with_unit

SCORES = {"model": "Model", "rmse": "RMSE", "mae": "MAE", "mape": "MAPE, %", "r2": "R²"}
_TESTS = {
    "model": "Model",
    "mean": "Mean",
    "sd": "SD",
    "shapiro_wilk_p": "Shapiro–Wilk p",
    "dagostino_p": "D'Agostino p",
    "t_test_p": "t-test p",
}
_MODELS = [
    "catboost, xgboost and extra_trees have the settings of the hydration-heat paper, and "
    "xgboost_aluminate those of the aluminate paper. Each learns one target at a time. To "
    "save time, a fold grows fewer trees than the papers do.",
    "A blend takes one third each from gaussian_process, gaussian_process_log, and the mean of "
    "extra_trees and the two tuned boosters.",
    "chosen is that blend, unless one of its five members is clearly better. Its score has that "
    "choice made without the scored row, so it is the error to expect on a new mix. The lowest "
    "score in a table is partly luck.",
]


def render_fit(fit: Fit) -> str:
    """Show the summary, then each target's errors and SHAP values, then the correlations."""
    model = fit.model
    blocks: list[Block] = [Bullets(fit.summary), Folded("What the models are", [Bullets(_MODELS)])]
    for target in model.choices:
        blocks += _target(fit, target)
    values = model.inputs.encode(model.training).join(model.training[list(model.choices)])
    values = values.rename(columns=short_names(values))
    correlations = plots.correlation_map(values, "In the training rows")
    blocks += [Heading("Correlations"), replace(correlations, size=(10.0, 6.0))]
    return render_page("Study: models compared", blocks, "; ".join(map(short, model.choices)))


def score_table(scores: pd.DataFrame, caption: str, best: str | None, unit: str) -> Table:
    """Tabulate the models' errors, with the row of `best` in bold."""
    strong = [n for n, name in enumerate(scores["model"]) if name == best]
    shown = scores[list(SCORES)].rename(columns=SCORES)
    shown = shown.rename(columns={name: labelled(name, unit) for name in ("RMSE", "MAE")})
    return Table(shown, caption, formats={"MAPE, %": ".1f", "R²": "z.3f"}, strong=strong)


def _target(fit: Fit, target: str) -> list[Block]:
    own = {n: t[t["target"].eq(target)] for n, t in fit.tables.items() if n != "correlations"}
    learner, unit = fit.model.choices[target].learner, fit.units.of(target)
    own = {name: _once(table, learner) for name, table in own.items()}
    score = own["metrics"].set_index("model").loc[CHOSEN]
    held = own["predictions"][own["predictions"]["model"].eq(CHOSEN)]
    actual, predicted = held["actual"], held["predicted"]
    shap = own["shap"].pivot(index="row", columns="input", values="shap")
    values = fit.model.training.loc[shap.index - 1, shap.columns].set_axis(shap.index)
    names = short_names(shap)
    shap, values = shap.rename(columns=names), values.rename(columns=names)
    importance = shap.abs().mean().nlargest(12)
    error_axis = labelled("Measured − predicted", unit)
    tests = own["residual_tests"][list(_TESTS)].rename(columns=_TESTS)
    return [
        Heading(target),
        Tiles(
            {"Model": learner.replace("_", " ")}
            | {name: with_unit(f"{score[name.lower()]:.4g}", unit) for name in ("RMSE", "MAE")}
            | {"R²": f"{score.r2:.2f}"}
        ),
        score_table(
            own["metrics"], f"Errors on unseen mixes. chosen is the {learner}", CHOSEN, unit
        ),
        *_tested(own, unit),
        [
            plots.predicted_against_true(
                actual, predicted, "The chosen model, on unseen mixes", unit
            ),
            plots.residuals(
                actual, predicted, "Its errors: a curve or a funnel is a warning", unit
            ),
            plots.histogram(actual - predicted, "How the errors spread", error_axis),
            _quantile_plot(actual - predicted, error_axis),
            plots.bars(
                importance,
                "Importance: how far an input moves a prediction",
                labelled("Mean |SHAP|", unit),
            ),
            shap_plots.summary(shap, values, "SHAP: which way, row by row", labelled("SHAP", unit)),
        ],
        Folded(
            "Tests of the errors",
            [
                "Below 0.05, the first two say that the errors are not normal, and the t-test that "
                "the model is biased. The ranges do not assume normal errors.",
                Table(tests, formats={name: ".3f" for name in tests if name.endswith(" p")}),
            ],
        ),
    ]


def _once(table: pd.DataFrame, learner: str) -> pd.DataFrame:
    """Leave out the saved learner's own rows, since those of `chosen` give its fair score."""
    return table[table["model"].ne(learner)] if "model" in table else table


def _tested(own: dict[str, pd.DataFrame], unit: str) -> list[Block]:
    if own["test_metrics"].empty:
        return []
    rows = own["test_predictions"][own["test_predictions"]["model"].eq(CHOSEN)]
    shown = rows[["row", "actual", "predicted"]].set_axis(["Row", "Measured", "Predicted"], axis=1)
    scores = score_table(own["test_metrics"], "Errors on the test rows", CHOSEN, unit)
    error = own["test_metrics"].set_index("model")["rmse"][CHOSEN]
    return [
        Folded(
            with_unit(f"Test rows: RMSE {error:.4g}", unit),
            [scores, Table(shown, "The chosen model")],
        )
    ]


def _quantile_plot(errors: pd.Series, label: str) -> plots.Plot:
    def paint(axes: Axes) -> None:
        (normal, ordered), (slope, level, _) = stats.probplot(errors)
        plots.scatter(axes, normal, ordered)
        axes.plot(normal, level + slope * normal, color=plots.GREY, linewidth=1)
        axes.set(xlabel="Normal quantile", ylabel=label)

    return plots.Plot("Q-Q plot: normal errors follow the line", paint)

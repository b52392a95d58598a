"""What a comparison found: its tables, a page, and a few lines for the terminal."""

import json

import pandas as pd

from cemcast.evidence.comparison import Comparison, ProductComparison
from cemcast.evidence.comparison_models import BLEND, OURS, RIVAL
from cemcast.evidence.comparison_rows import MIN_ROWS
from cemcast.records.labels import label
from cemcast.reports import plots, shap_plots
from cemcast.reports.accuracy import compared
from cemcast.reports.page import Block, Bullets, Folded, Heading, Note, Table, render_page
from cemcast.reports.sheets import to_csv_file
from cemcast.wording import count, signed

_SPLITS = {"random": "Random split", "time": "Time split", "wait": "Split with the wait"}
_IN_WORDS = {RIVAL: "Plain regression"}
_SCORES = {"rmse": "RMSE, MPa", "mae": "MAE, MPa", "r2": "R²"}


def comparison_files(comparison: Comparison) -> dict[str, str | bytes]:
    """The tables as CSV, the best parameters as JSON, and `report.html`, by name."""
    tables = {
        "metrics": comparison.metrics,
        "gains": comparison.gains,
        "losses": comparison.losses,
        "predictions": comparison.predictions,
        "preprocessing": comparison.log,
    }
    best = json.dumps(comparison.parameters, indent=2, ensure_ascii=False)
    return {
        **{
            f"{name}.csv": to_csv_file(table if name == "predictions" else table.round(4))
            for name, table in tables.items()
        },
        "best_parameters.json": best + "\n",
        "report.html": render_comparison(comparison),
    }


def summarise_comparison(comparison: Comparison) -> str:
    """Each product's RMSE by model and split, and its verdict, as plain text."""
    return "\n\n".join(
        f"{product}: RMSE in MPa\n{Table(_across_splits(table, 'rmse').reset_index()).text}\n"
        + _verdict(comparison, product)
        for product, table in comparison.metrics.replace({"model": _IN_WORDS}).groupby("product")
    )


def render_comparison(comparison: Comparison) -> str:
    blocks = _method(comparison)
    for product, log in comparison.log.groupby("product"):
        steps = Table(log.drop(columns="product").rename(columns=str.capitalize))
        blocks.append(Heading(product))
        if experiment := comparison.experiments.get(product):
            if comparison.dated and "wait" not in experiment.outcomes:
                blocks.append(Note("The history is too short for a split that respects the wait."))
            blocks += _results(comparison, product)
            blocks += _closer_look(experiment, comparison.settings.target)
            blocks += [Heading("Preprocessing", 3), steps, _parameters(experiment)]
        else:
            blocks += [f"Left out: it needs {MIN_ROWS} complete rows and an input.", steps]
    subtitle = f"{count(comparison.trials, 'tuning trial')} per booster and split"
    return render_page("The published method beside cemcast", blocks, subtitle)


def _method(comparison: Comparison) -> list[Block]:
    age = comparison.settings.target_age
    splits = [
        "Random split: 80% of the rows to learn from, 20% to test. It tends to flatter, "
        "since each test sample has later neighbours in training.",
        "Time split: the first 80% to learn from, the last 20% to test. It still learns from "
        f"{age}-day results that were not in when the test period began.",
        "Split with the wait: the same test rows, but only the results known by then to learn "
        "from. This is the one to go by.",
    ]
    caveat = (
        "cemcast, the plain regression and the recent mean also use the order of the samples: they "
        "follow recent results, and cemcast its neighbours' early strengths. On the random split "
        "that is not like for like, so read their rows there as a check and not as a win. In the "
        "paper's two splits they see no held-out result. "
    )
    caveat += (
        f"With the wait they see each one {age} days after its sample, as in production."
        if comparison.dated
        else "This file has no dates, so its rows count as one a day and the wait is not tested."
    )
    return [
        f"{BLEND} is the published method: 0.8 of a tuned CatBoost and 0.2 of a tuned XGBoost. "
        "LightGBM, random forest and extra trees have their default settings. All models get "
        "the same complete rows and the same columns.",
        Bullets(splits if comparison.dated else splits[:2]),
        Note(caveat),
    ]


def _results(comparison: Comparison, product: str) -> list[Block]:
    metrics, gains, losses = (
        table[table["product"] == product].drop(columns="product").replace(_IN_WORDS)
        for table in (comparison.metrics, comparison.gains, comparison.losses)
    )
    drawn = [plots.bars(_across_splits(metrics, k), name, "") for k, name in _SCORES.items()]
    drawn.append(plots.bars(_across_splits(metrics, "seconds").dropna(), "Training time, s", ""))
    blocks: list[Block] = [_verdict(comparison, product), drawn]
    for split, table in metrics.groupby("split", sort=False):
        ranked = table.sort_values("rmse")
        learned, tested = ranked[["train_rows", "test_rows"]].iloc[0]
        caption = f"{_SPLITS[split]}: {learned:,} rows to learn from, {tested:,} to test"
        headers = {"model": "Model", **_SCORES, "seconds": "Training, s"}
        shown = ranked[list(headers)].rename(columns=headers)
        strong = [place for place, name in enumerate(ranked["model"]) if name in (OURS, BLEND)]
        blocks.append(Table(shown, caption, 3, {"Training, s": ".1f"}, strong))
    return blocks + _gains_and_losses(gains, losses)


def _gains_and_losses(gains: pd.DataFrame, losses: pd.DataFrame) -> list[Block]:
    gains = gains.assign(split=gains["split"].map(_SPLITS))
    errors = {"rmse_pct": "RMSE", "mae_pct": "MAE"}
    blend = gains[gains["model"] == BLEND].set_index("split")[list(errors)].rename(columns=errors)
    rise = losses.set_index("model")[list(errors)].rename(columns=errors)
    for column in errors:
        lower, upper = (gains.pop(f"{column}_{end}").map(signed) for end in ("lower", "upper"))
        gains[column] = gains[column].map(signed) + " (" + lower + " to " + upper + ")"
    return [
        Heading("Gains and losses", 3),
        "Each gain has its 90% range in brackets. One whose range holds zero may be chance.",
        _changes(gains, "Gain of each model over another", "lower", "higher"),
        _changes(losses, "Loss from the random split to the time split", "higher", "lower"),
        [
            plots.bars(blend, f"{BLEND} over the best single model", "% lower"),
            plots.bars(rise, "From random to time split", "% higher"),
        ],
    ]


def _verdict(comparison: Comparison, product: str) -> str:
    """cemcast against the blend and the plain regression, on the strictest split."""
    experiment = comparison.experiments[product]
    split = list(experiment.outcomes)[-1]
    scores = comparison.metrics.set_index(["product", "split", "model"])
    ours, blend = (scores.loc[product, split, model] for model in (OURS, BLEND))
    over_blend, over_rival = (
        compared(experiment.gain(split, OURS, rival, comparison.settings.seed), name)
        for rival, name in ((BLEND, f"{BLEND}'s"), (RIVAL, "a plain regression's"))
    )
    return (
        f"On the {_SPLITS[split].lower()}, cemcast scored {ours['rmse']:.2f} MPa after "
        f"{ours['seconds']:.1f} s of training, and {BLEND} {blend['rmse']:.2f} MPa after "
        f"{blend['seconds']:.1f} s. cemcast's error was {over_blend}. It was {over_rival}."
    )


def _across_splits(metrics: pd.DataFrame, score: str) -> pd.DataFrame:
    """A row per model, the best on the strictest split first."""
    table = metrics.pivot(index="model", columns="split", values=score)[metrics["split"].unique()]
    table = table.sort_values(table.columns[-1], ascending=score != "r2")
    return table.rename(columns=str.capitalize).rename_axis(index="Model", columns=None)


def _changes(table: pd.DataFrame, caption: str, errors: str, fit: str) -> Table:
    headers = {"rmse_pct": f"RMSE {errors}, %", "mae_pct": f"MAE {errors}, %", "r2": f"R² {fit}"}
    named = table.rename(columns=lambda column: headers.get(column, column.capitalize()))
    return Table(named, caption, formats={headers["r2"]: "z.3f"})


def _closer_look(experiment: ProductComparison, target: str) -> list[Block]:
    split, outcome = list(experiment.outcomes.items())[-1]
    inputs, results = experiment.prepared.inputs, experiment.prepared.records[target]
    drawn = [
        draw(outcome.actual, outcome.predictions[model], f"{model}: {name}", "MPa")
        for draw, name in (
            (plots.predicted_against_true, "predicted against measured"),
            (plots.residuals, "residuals"),
        )
        for model in (BLEND, OURS)
    ]
    importance, tested = outcome.shap.abs().mean().nlargest(12), inputs.loc[outcome.shap.index]
    return [
        Heading(f"The test rows of the {_SPLITS[split].lower()}", 3),
        drawn,
        Heading("What the inputs say", 3),
        [
            shap_plots.summary(outcome.shap, tested, f"{BLEND}: SHAP values", "MPa"),
            plots.bars(importance, f"{BLEND}: mean absolute SHAP value", "MPa"),
            plots.correlation_map(inputs.assign(**{label(target): results}), "Correlations"),
            plots.histogram(results, f"The {label(target)} of all complete rows", "MPa"),
        ],
    ]


def _parameters(experiment: ProductComparison) -> Folded:
    best = pd.DataFrame({_SPLITS[name]: o.parameters for name, o in experiment.outcomes.items()})
    tables = []
    for learner, by_split in best.iterrows():
        frame = pd.DataFrame(dict(by_split)).rename_axis("Parameter").reset_index()
        tables.append(Table(frame, learner, formats=dict.fromkeys(best, ".4g")))
    return Folded("Best parameters", tables)

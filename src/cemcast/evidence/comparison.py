"""The main paper's experiment on a plant's own records, with our forecaster beside it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cemcast.errors import InputError
from cemcast.evidence.comparison_models import (
    BLEND,
    OURS,
    RIVAL,
    SINGLE,
    SplitOutcome,
    fit_and_test,
)
from cemcast.evidence.comparison_rows import MIN_ROWS, PreparedRows, prepare, splits
from cemcast.learning.bootstrap import gain
from cemcast.learning.estimate import Estimate
from cemcast.learning.folds import day_numbers
from cemcast.learning.metrics import mae, r2, rmse
from cemcast.learning.published import FOLDS, TRIALS
from cemcast.progress import track
from cemcast.records.columns import KEY
from cemcast.records.moduli import add_moduli
from cemcast.settings import Settings


@dataclass(frozen=True)
class ProductComparison:
    """One product's rows, and each split's outcome by the split's name."""

    prepared: PreparedRows
    outcomes: dict[str, SplitOutcome]

    def gain(self, split: str, model: str, rival: str, seed: int, power: int = 2) -> Estimate:
        """The share by which a model's RMSE, or with a `power` of 1 its MAE, is below a rival's."""
        outcome = self.outcomes[split]
        ours, theirs = (outcome.predictions[name] - outcome.actual for name in (model, rival))
        days = day_numbers(self.prepared.records.loc[outcome.actual.index, "sampled_at"])
        return gain(ours, theirs, days, seed, power)


@dataclass(frozen=True)
class Comparison:
    """The results for all products.

    Every table starts with a `product` column. A product with too few rows has only its log.
    """

    settings: Settings
    trials: int
    dated: bool
    experiments: dict[str, ProductComparison]
    log: pd.DataFrame
    predictions: pd.DataFrame
    metrics: pd.DataFrame
    gains: pd.DataFrame
    losses: pd.DataFrame

    @property
    def parameters(self) -> dict[str, Any]:
        """The best parameters by product, split and learner, and how they were found."""
        best = {
            product: {split: outcome.parameters for split, outcome in experiment.outcomes.items()}
            for product, experiment in self.experiments.items()
        }
        return {"seed": self.settings.seed, "trials": self.trials, "folds": FOLDS, "best": best}


def compare(
    records: pd.DataFrame, settings: Settings | None = None, trials: int = TRIALS
) -> Comparison:
    """Compare the models on each product. Rows without dates count as one a day, in their order."""
    settings = settings or Settings()
    dated = "sampled_at" in records and bool(records["sampled_at"].notna().any())
    records = add_moduli(records if dated else _one_a_day(records))
    prepared = {name: prepare(records, name, settings) for name in records["product"].unique()}
    experiments = {
        name: _experiment(name, rows, settings, trials, dated)
        for name, rows in sorted(prepared.items())
        if len(rows.records) >= MIN_ROWS and not rows.inputs.empty
    }
    if not experiments:
        raise _too_little(prepared, settings)
    predictions = _by_product({n: _predictions(e) for n, e in experiments.items()})
    metrics = {name: _metrics(experiment) for name, experiment in experiments.items()}
    return Comparison(
        settings,
        trials,
        dated,
        experiments,
        log=_by_product({name: rows.log for name, rows in prepared.items()}),
        predictions=predictions if dated else predictions.drop(columns="sampled_at"),
        metrics=_by_product(metrics),
        gains=_by_product(
            {n: _with_ranges(gains(metrics[n]), e, settings.seed) for n, e in experiments.items()}
        ),
        losses=_by_product({name: losses(table) for name, table in metrics.items()}),
    )


def gains(metrics: pd.DataFrame) -> pd.DataFrame:
    """The percent fall in errors: the blend's over the best single model, and cemcast's."""
    rows = []
    for split, table in metrics.groupby("split", sort=False):
        scores = table.set_index("model")
        best = scores.loc[SINGLE, "rmse"].idxmin()
        for model, rival in ((BLEND, best), (OURS, best), (OURS, BLEND), (OURS, RIVAL)):
            change = _change(scores.loc[rival], scores.loc[model])
            rows.append((split, model, rival, -change["rmse"], -change["mae"], change["r2"]))
    return pd.DataFrame(rows, columns=["split", "model", "over", "rmse_pct", "mae_pct", "r2"])


def losses(metrics: pd.DataFrame) -> pd.DataFrame:
    """From the random split to the time split: the percent rise in errors, and the fall in R²."""
    scores = metrics.set_index(["split", "model"])
    rows = []
    for model in metrics["model"].unique():
        change = _change(scores.loc["random", model], scores.loc["time", model])
        rows.append((model, change["rmse"], change["mae"], -change["r2"]))
    return pd.DataFrame(rows, columns=["model", "rmse_pct", "mae_pct", "r2"])


def _with_ranges(table: pd.DataFrame, experiment: ProductComparison, seed: int) -> pd.DataFrame:
    """The gains, with the ends of each one's 90% range in further columns."""
    pairs = table[["split", "model", "over"]].to_numpy()
    for column, power in ("rmse_pct", 2), ("mae_pct", 1):
        found = [experiment.gain(split, model, over, seed, power) for split, model, over in pairs]
        table[f"{column}_lower"] = [100 * estimate.lower for estimate in found]
        table[f"{column}_upper"] = [100 * estimate.upper for estimate in found]
    return table


def _change(before: pd.Series, after: pd.Series) -> dict[str, float]:
    percents = {
        error: 100 * (after[error] / before[error] - 1) if before[error] else float("nan")
        for error in ("rmse", "mae")
    }
    return percents | {"r2": after["r2"] - before["r2"]}


def _experiment(
    name: str, prepared: PreparedRows, settings: Settings, trials: int, dated: bool
) -> ProductComparison:
    planned = track(splits(prepared.records, settings, dated), f"Comparing models on {name}")
    outcomes = {split.name: fit_and_test(prepared, split, settings, trials) for split in planned}
    return ProductComparison(prepared, outcomes)


def _metrics(experiment: ProductComparison) -> pd.DataFrame:
    return pd.DataFrame(
        {"split": name, "model": model}
        | {metric.__name__: metric(outcome.actual, predicted) for metric in (r2, rmse, mae)}
        | {"train_rows": outcome.train_rows, "test_rows": len(outcome.actual)}
        | {"seconds": outcome.seconds.get(model, float("nan"))}
        for name, outcome in experiment.outcomes.items()
        for model, predicted in outcome.predictions.items()
    )


def _predictions(experiment: ProductComparison) -> pd.DataFrame:
    samples = experiment.prepared.records[KEY[1:]]
    return pd.concat(
        samples.assign(actual=outcome.actual, split=name).join(outcome.predictions, how="right")
        for name, outcome in experiment.outcomes.items()
    )


def _by_product(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["product"]).reset_index("product").reset_index(drop=True)


def _one_a_day(records: pd.DataFrame) -> pd.DataFrame:
    days = pd.to_timedelta(records.groupby("product").cumcount(), unit="D")
    return records.assign(sampled_at=(pd.Timestamp("1900-01-01") + days).dt.as_unit("ns"))


def _too_little(prepared: dict[str, PreparedRows], settings: Settings) -> InputError:
    most = max((len(rows.records) for rows in prepared.values()), default=0)
    if most >= MIN_ROWS:
        return InputError(
            "The records have no input to compare models on. Add an early strength, chemistry or "
            "fineness; `cemcast read` shows which columns are recognised."
        )
    return InputError(
        f"A comparison needs {MIN_ROWS} complete samples of one product with a "
        f"{settings.target_age}-day result, and the most that any has is {most}. "
        "Use a longer export."
    )

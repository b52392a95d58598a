"""Compare learners on a lab's table, and keep the chosen model for each target."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.learning.cores import on_all_cores, serial_algebra
from cemcast.learning.shapley import sampled_shap
from cemcast.progress import step
from cemcast.studies.fit.contenders import LOG_PROCESS
from cemcast.studies.fit.diagnostics import residual_tests, score_table
from cemcast.studies.fit.model import FILE_NAME, StudyModel
from cemcast.studies.fit.validation import (
    CHOSEN,
    ENOUGH_MIXES,
    MIN_MIXES,
    UNCERTAINTY,
    TargetRows,
    Validated,
    describe_folds,
    validate,
)
from cemcast.studies.result import Study
from cemcast.studies.tables.inputs import Inputs, choose_inputs
from cemcast.studies.tables.mixes import age_column, mix_numbers, repeats_by_rounding
from cemcast.studies.tables.mixture import DerivedInputs
from cemcast.studies.tables.table import (
    Names,
    find_columns,
    marked_as_test,
    numbers,
    usable_table,
    with_columns,
)
from cemcast.studies.tables.units import Units

MIN_ROWS = 10
MAX_TARGETS = 12
SHAP_PREDICTIONS = 20_000  # for each target
SHAP_BACKGROUND = 10


@dataclass(frozen=True, kw_only=True)
class Fit(Study):
    """The comparison, and the model that predicts new rows."""

    model: StudyModel = field(repr=False)


def fit_study(
    table: pd.DataFrame,
    targets: Names,
    inputs: Names | None = None,
    age: str | None = None,
    test: pd.DataFrame | None = None,
) -> Fit:
    """Score each learner on mixes that it has not seen, and fit the chosen one to all of them.

    Rows marked "test" in the table, and those of `test`, are only ever predicted.
    """
    table = usable_table(table, MIN_ROWS)
    outputs = find_columns(table.columns, targets, "--targets")
    model, testing = prepare_model(table, outputs, inputs, age)
    if test is not None:
        testing = pd.concat([testing, _test_rows(test, model.inputs, outputs)])
    by_target = [_target_rows(model, target, testing) for target in outputs]
    results = dict(zip(outputs, validate(by_target), strict=True))
    choices = {target: result.choice for target, result in results.items()}
    model = replace(model, choices=choices, fitted={t: r.fitted for t, r in results.items()})
    tables, units = _tables(model, results, testing), Units.of_table(table)
    return Fit(
        summary=_summary(model, testing) + [_verdict(model, tables, t, units) for t in outputs],
        tables=tables,
        files={FILE_NAME: model.to_json()},
        params={"inputs": model.inputs.columns, "age": model.age, "rows": len(model.training)}
        | {f"{target} model": choice.learner for target, choice in choices.items()},
        metrics=_metrics(tables),
        units=units,
        model=model,
    )


def prepare_model(
    table: pd.DataFrame, outputs: list[str], named: Names | None, age: str | None
) -> tuple[StudyModel, pd.DataFrame]:
    """Choose the inputs. Give a model that has no learners yet, and the rows marked for testing."""
    if len(outputs) > MAX_TARGETS:
        raise InputError(f"--targets: a study takes {MAX_TARGETS} at most. Fit them in turns.")
    measured = pd.concat([numbers(table, target) for target in outputs], axis=1).notna().any(axis=1)
    set_aside = marked_as_test(table)
    training = table[measured & ~set_aside]
    if len(training) < MIN_ROWS:
        raise InputError(
            f"Only {len(training)} training rows have a value under --targets, and a study needs "
            f"{MIN_ROWS} or more."
        )
    inputs = choose_inputs(training, named, outputs, age)
    age = age_column(table, age, inputs.columns)
    if age in outputs:
        raise InputError(f'--age: "{age}" is a target. Name the column of the specimen\'s age.')
    if age:
        inputs = inputs.including([age])
        numbers(table, age)  # refuses an age such as "7 days"
    training = _typed(training, inputs, outputs)
    values = inputs.encode(training)
    derived, mixes = DerivedInputs.of(values, age), mix_numbers(values, age).tolist()
    model = StudyModel(training, inputs, age, derived, {}, mixes)
    return model, _typed(table[measured & set_aside], inputs, outputs)


def _typed(table: pd.DataFrame, inputs: Inputs, outputs: list[str]) -> pd.DataFrame:
    """Keep the inputs and targets, with text inputs as text and the rest as floats."""
    columns = [*inputs.columns, *outputs]
    text = {c: table[c].astype(str).where(table[c].notna()) for c in inputs.levels}
    return pd.DataFrame({c: text[c] if c in text else numbers(table, c) for c in columns})


def _test_rows(test: pd.DataFrame, inputs: Inputs, outputs: list[str]) -> pd.DataFrame:
    try:
        rows = with_columns(usable_table(test), [*inputs.columns, *outputs])
        return _typed(rows, inputs, outputs)
    except InputError as error:
        raise InputError(f"--test: {error}") from None


def _target_rows(model: StudyModel, target: str, testing: pd.DataFrame) -> TargetRows:
    rows, tested = model.training.dropna(subset=[target]), testing.dropna(subset=[target])
    groups = model.mixes_of(target)
    if (count := len(set(groups))) < MIN_MIXES:
        raise InputError(
            f'"{target}" has training results for {count} different mixes, and it takes '
            f"{MIN_MIXES} to tell how well a new one is predicted. Add mixes, or name more of the "
            "columns that set them apart with --inputs."
        )
    if rows[target].nunique() == 1:
        raise InputError(f'"{target}" is the same in every row, so there is nothing to learn.')
    return TargetRows(model.matrix(rows), rows[target].to_numpy(), groups, model.matrix(tested))


def _long(actual: pd.Series, predictions: pd.DataFrame, has_log: bool) -> pd.DataFrame:
    """Reshape predictions from a column per model to a line per row and model."""
    wide = predictions.drop(columns=[UNCERTAINTY] if has_log else [UNCERTAINTY, LOG_PROCESS])
    wide = wide.assign(row=actual.index + 1, target=actual.name, actual=actual.to_numpy())
    return wide.melt(["row", "target", "actual"], var_name="model", value_name="predicted")


def _tables(
    model: StudyModel, results: dict[str, Validated], testing: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    has_log = model.training[list(results)].min() > 0
    held_out, tested = (
        pd.concat(
            [_long(rows[t].dropna(), getattr(r, part), has_log[t]) for t, r in results.items()],
            ignore_index=True,
        )
        for rows, part in ((model.training, "held_out"), (testing, "test"))
    )
    with step("Explaining"), serial_algebra():
        shap = pd.concat(on_all_cores(partial(_shap, model), results), ignore_index=True)
    importance = shap.assign(importance=shap["shap"].abs()).groupby(["target", "input"], sort=False)
    correlations = model.inputs.encode(model.training).join(model.training[list(results)]).corr()
    return {
        "metrics": score_table(held_out),
        "predictions": held_out,
        "residual_tests": residual_tests(held_out),
        "importance": importance["importance"].mean().reset_index(),
        "shap": shap,
        "correlations": correlations.reset_index(names="").rename_axis(columns=None),
        "test_metrics": score_table(tested),
        "test_predictions": tested,
    }


def _shap(model: StudyModel, target: str) -> pd.DataFrame:
    """Estimate the chosen model's SHAP values, for as many rows as `SHAP_PREDICTIONS` allows."""
    known = model.training.dropna(subset=[target]).sort_values(target)[model.inputs.columns]
    spread = (np.arange(SHAP_BACKGROUND) + 0.5) * len(known) / SHAP_BACKGROUND
    most = max(30, SHAP_PREDICTIONS // (2 * SHAP_BACKGROUND * (known.shape[1] + 1)))
    rows = known.sample(min(most, len(known)), random_state=0).sort_index()
    shares, base = sampled_shap(
        partial(model.expected, target), rows, known.iloc[spread.astype(int)]
    )
    long = shares.stack().rename_axis(["row", "input"]).reset_index(name="shap")
    long.insert(1, "target", target)
    return long.assign(row=long["row"] + 1, base=base)


def _metrics(tables: dict[str, pd.DataFrame]) -> dict[str, float]:
    logged: dict[str, float] = {}
    for name in ("metrics", "test_metrics"):
        for row in tables[name].itertuples():
            figures = ("rmse", "mae", "mape", "r2") if row.model == CHOSEN else ("rmse",)
            prefix = f"{row.target} {row.model} {name.removesuffix('metrics')}"
            logged |= {prefix + figure: getattr(row, figure) for figure in figures}
    return logged


def _summary(model: StudyModel, testing: pd.DataFrame) -> list[str]:
    values = model.inputs.encode(pd.concat([model.training, testing], ignore_index=True))
    trained, tested = np.split(mix_numbers(values, model.age), [len(model.training)])
    lines = [*model.inputs.describe(), *model.derived.describe()]
    lines.append(f"Scored by {describe_folds(np.array(model.mixes))}.")
    if len(set(trained)) < ENOUGH_MIXES:
        lines.append("With so few mixes, the scores and ranges are rough.")
    if repeats := repeats_by_rounding(values[: len(trained)], model.age):
        lines.append(f"Mixes that repeat another but for rounding, and count as it: {repeats:,}.")
    if gaps := int(model.inputs.encode(model.training).isna().any(axis=1).sum()):
        lines.append(f"Rows with a blank input: {gaps}. A blank counts as unknown, not as zero.")
    if len(tested):
        seen = int(np.isin(tested, trained).sum())
        known = f" With a mix that training has too: {seen}." if seen else ""
        lines.append(f"Test rows, kept out of the model: {len(tested)}.{known}")
    return lines


def _verdict(model: StudyModel, tables: dict[str, pd.DataFrame], target: str, units: Units) -> str:
    def chosen(name: str) -> pd.DataFrame:
        scores = tables[name]
        return scores[scores["target"].eq(target) & scores["model"].eq(CHOSEN)]

    score = chosen("metrics").iloc[0]
    line = units.amount(
        f"{units.name(target)}: {model.choices[target].learner}, RMSE {score.rmse:.4g}", target
    )
    line += f", R² {score.r2:.2f}"
    line += "".join(
        units.amount(f"; test RMSE {error:.4g}", target) for error in chosen("test_metrics")["rmse"]
    )
    return line + (
        "." if score.r2 > 0.1 else ". That is hardly better than the average, if at all."
    )

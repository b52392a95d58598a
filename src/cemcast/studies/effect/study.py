"""Estimates what one more unit of a dose does to an outcome, with the other columns held fixed."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from cemcast.errors import InputError, suggest
from cemcast.learning.cores import on_all_cores, serial_algebra
from cemcast.learning.shapley import sampled_shap
from cemcast.progress import step
from cemcast.studies.effect import checks, forest_r_learner, r_learner, source
from cemcast.studies.effect.adjustment import Question, name_predictors, pose_question, refuse_fixed
from cemcast.studies.effect.dosing import Dosing, Estimate
from cemcast.studies.effect.fixed_dose import NEARLY_FIXED
from cemcast.studies.effect.surface import dose_surface, middle
from cemcast.studies.result import Study
from cemcast.studies.tables.table import Names
from cemcast.studies.tables.units import with_unit

METHODS: dict[str, Callable[[Dosing, int], Estimate]] = {
    "gaussian": r_learner.estimate,
    "paper": forest_r_learner.estimate,
}
SHAP_ROWS, SHAP_BACKGROUND = 200, 12


@dataclass(frozen=True, kw_only=True)
class Effect(Study):
    """The average effect of one unit of dose, and its 95% range.

    `tables` holds `effects` (per row), `checks`, `overlap`, `shap` and `surface`. The fields
    after `warnings` are for the page: `examples` are a row of low and one of high effect.
    """

    average: float
    lower: float
    upper: float
    adjusted_for: list[str]
    warnings: list[str]
    question: Question = field(repr=False)
    effects: np.ndarray = field(repr=False)
    placebo: np.ndarray = field(repr=False)
    shap: pd.DataFrame = field(repr=False)
    base: float = field(repr=False)
    examples: list[int] = field(repr=False)
    moderator: str | None = field(repr=False)


@serial_algebra()
def effect_study(
    table: pd.DataFrame | source.EffectTable,
    outcome: str,
    dose: str,
    inputs: Names | None = None,
    age: str | None = None,
    method: str = "gaussian",
    seed: int = 0,
) -> Effect:
    """Estimate a dose's effect from a lab's table or from a plant's records.

    `inputs` are the columns to hold fixed: by default, all that describe the experiment and
    don't follow from the dose. The estimate is causal only if no common cause is missing.
    """
    if method not in METHODS:
        raise InputError(f'--method: "{method}" is no method. {suggest(method, METHODS)}')
    question = pose_question(table, outcome, dose, inputs, age)
    dosing = question.dosing
    with step("Estimating the effect"):
        found = METHODS[method](dosing, seed)
    refuse_fixed(question, found.explained if math.isfinite(found.average) else 1)
    effects = found.at(dosing.dose, dosing.others)
    compared, placebo = _checks(question, found, method, seed)
    shap, base, examples = _explain(question, found, effects, seed)
    sizes = shap.drop(columns=question.dose).abs().mean().sort_values(ascending=False)
    moderator = dosing.age or next(iter(sizes.index), None)
    warnings = [*question.warnings, *_warnings(question, found, method)]
    figures = {"average": found.average, "lower": found.lower, "upper": found.upper}
    figures |= {"dose_explained": found.explained, "placebo": float(placebo.mean())}
    settings = {
        "outcome": question.outcome,
        "dose": question.dose,
        "adjusted_for": question.inputs.columns,
        "method": method,
        "folds": _folds(question, method),
        "rows": len(effects),
    }
    saved = figures | settings | {"left_out": question.inputs.left_out, "warnings": warnings}
    effect_column = _unused_name("effect", question.rows)
    return Effect(
        summary=[*_summary(question, found, method), *warnings],
        tables={
            "effects": _with_row_numbers(question.rows.assign(**{effect_column: effects})),
            "checks": compared,
            "overlap": checks.overlap(dosing, effects),
            "shap": _with_row_numbers(shap),
            "surface": dose_surface(question, found, moderator, seed),
        },
        files={"effect.json": json.dumps(saved, indent=2, ensure_ascii=False) + "\n"},
        params=settings,
        metrics=figures,
        average=found.average,
        lower=found.lower,
        upper=found.upper,
        adjusted_for=question.inputs.columns,
        warnings=warnings,
        question=question,
        effects=effects,
        placebo=placebo,
        shap=shap,
        base=base,
        examples=examples,
        moderator=moderator,
    )


def _checks(
    question: Question, found: Estimate, method: str, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Repeat the estimate in each of the checks. Also give each row's effect under the placebo."""
    dosing, forests = question.dosing, partial(forest_r_learner.estimate, seed=seed, resamples=0)
    gaussian = partial(r_learner.estimate, seed=seed)
    # Shuffled doses leave the outcome as it was, but need models of their own for dose and effect.
    of_outcome = {
        k: v for name, v in found.settings.items() if name == "outcome" for k in (name, "rest")
    }
    anew, own = (
        partial(gaussian, reuse=reuse) if method == "gaussian" else forests
        for reuse in (of_outcome, found.settings)
    )
    shuffled = checks.placebo(dosing, seed)
    runs = [
        ("placebo: doses shuffled", anew, shuffled),
        *((name, own, part) for name, part in checks.variants(dosing)),
        ("the paper's forests", forests, dosing)
        if method == "gaussian"
        else ("Gaussian processes, the default", gaussian, dosing),
    ]
    with step("Checking it"):
        done = on_all_cores(lambda run: (run[0], run[1](run[2]), len(run[2].dose)), runs)
    rows = [
        (name, count, each.average, each.lower, each.upper, each.slope)
        for name, each, count in [("the estimate", found, len(dosing.dose)), *done]
    ]
    table = pd.DataFrame(rows, columns=["check", "rows", "average", "lower", "upper", "slope"])
    return table, done[0][1].at(shuffled.dose, shuffled.others)


def _explain(
    question: Question, found: Estimate, effects: np.ndarray, seed: int
) -> tuple[pd.DataFrame, float, list[int]]:
    """Give the effect's SHAP values for a sample of rows, their base value, and two example rows.

    The examples are the rows at the 2.5th and the 97.5th percentile of the effect.
    """
    values = question.values
    order = values.index[np.argsort(effects, kind="stable")]
    examples = [int(order[len(order) // 40]), int(order[-1 - len(order) // 40])]
    shuffled = values.sample(frac=1, random_state=seed)
    with step("Explaining it"):
        shap, base = sampled_shap(
            lambda rows: found.at(rows[question.dose].to_numpy(), rows.drop(columns=question.dose)),
            values.loc[shuffled.index[:SHAP_ROWS].union(examples)],
            shuffled.tail(SHAP_BACKGROUND),
            seed,
        )
    return shap, base, examples


def _with_row_numbers(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.set_axis(rows.index + 1).reset_index(names=_unused_name("row", rows))


def _unused_name(name: str, table: pd.DataFrame) -> str:
    """Add underscores to a name until the table has no column of that name."""
    return _unused_name(f"{name}_", table) if name in table else name


def _folds(question: Question, method: str) -> str:
    if question.dosing.by_time:
        return "blocks of time"
    return "shuffled rows" if method == "paper" else "mixes"


def _summary(question: Question, found: Estimate, method: str) -> list[str]:
    outcome, dose = question.name(question.outcome), question.name(question.dose)
    per, of = question.unit(question.dose), question.unit(question.outcome)

    def sentence(amount: float) -> str:
        average, lower, upper = (amount * v for v in (found.average, found.lower, found.upper))
        step, change = with_unit(f"{amount:g}", per), with_unit(f"{average:+.3g}", of)
        return (
            f"Raising {dose} by {step} changes {outcome} by {change} on average "
            f"(95% range {lower:+.3g} to {upper:+.3g})."
        )

    usual = 10 ** math.floor(math.log10(np.ptp(middle(question.dosing.dose))))
    held = [question.name(column) for column in question.inputs.columns]
    held += ["slow drift over time"] * (question.dosing.days is not None)
    return [
        *(sentence(amount) for amount in dict.fromkeys([usual, 1])),
        *["The range includes zero: the table doesn't settle the effect's sign."]
        * (found.lower <= 0 <= found.upper),
        f"{len(question.rows):,} rows, cross-fitted by {_folds(question, method)}.",
        f"Adjusted for: {'; '.join(held) or 'nothing'}.",
        *question.inputs.describe_left_out(question.name),
        *question.notes,
    ]


def _warnings(question: Question, found: Estimate, method: str) -> list[str]:
    warnings = []
    if found.explained >= NEARLY_FIXED:
        warnings.append(
            f"{question.name(question.dose)} is nearly fixed by the other columns "
            f"({name_predictors(question)}): they explain {found.explained:.1%} of its "
            "variance. The estimate rests on the remainder. To ask what the dose does in place of "
            "one of them, leave that one out of --inputs."
        )
    if method == "paper":
        warnings.append("In simulations, this method's range often misses the true effect.")
    return warnings

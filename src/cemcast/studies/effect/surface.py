"""The effect over a grid of doses and of one other column, for the mixes that could be made."""

import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid

from cemcast.studies.effect.adjustment import Question
from cemcast.studies.effect.dosing import Estimate
from cemcast.studies.tables.headers import headed_as
from cemcast.studies.tables.shares import with_fixed_sum

ROWS, STEPS = 60, 13


def dose_surface(
    question: Question, found: Estimate, moderator: str | None, seed: int
) -> pd.DataFrame:
    """Give the mean effect at each dose and each of the moderator's levels.

    A sample of the rows is moved to each point. Those that would then be no possible mix are left
    out, and so is a point that none reaches. `change` is the effect summed from the lowest dose.
    """
    others = question.dosing.others.sample(frac=1, random_state=seed).head(ROWS)
    doses = np.linspace(*middle(question.dosing.dose), STEPS)
    levels = _levels(question.dosing.others[moderator].to_numpy()) if moderator else [np.nan]
    shares = shares_with_dose(question)
    most = question.values[shares].sum(axis=1).max() * (1 + 1e-9)
    parts = []
    for level in levels:
        rows = others.assign(**{moderator: level}) if moderator else others
        grid = rows.iloc[np.tile(np.arange(len(rows)), STEPS)].reset_index(drop=True)
        grid = grid.assign(**{question.dose: np.repeat(doses, len(rows))})
        grid = grid[grid[shares].sum(axis=1) <= most]
        if grid.empty:
            continue
        dose = grid[question.dose].to_numpy()
        effect = pd.Series(found.at(dose, grid[others.columns])).groupby(dose).mean()
        change = cumulative_trapezoid(effect, effect.index, initial=0)
        part = {"dose": effect.index, "moderator": moderator, "level": level}
        parts.append(pd.DataFrame(part | {"effect": effect.to_numpy(), "change": change}))
    return pd.concat(parts, ignore_index=True)


def shares_with_dose(question: Question) -> list[str]:
    """List the dose and the columns that divide one whole with it, or nothing if none do.

    They have a fixed sum, perhaps with a column that is not held fixed. Or they are headed as
    cement and additions, and never add up to more than 100%.
    """
    values = question.values
    free = question.rows[[c for c in question.inputs.left_out if c in question.rows]]
    free = free.select_dtypes("number").drop(columns=list(question.inputs.results), errors="ignore")
    fixed = with_fixed_sum(values.join(free.dropna(axis=1)))
    named = [*headed_as("cement", values), *headed_as("addition", values)]
    for shares in (fixed, named if values[named].sum(axis=1).max() <= 100.5 else []):
        if question.dose in shares:
            return [column for column in shares if column in values]
    return []


def middle(values: np.ndarray) -> tuple[float, float]:
    """Give the ends of the middle 95% of the values, or of all values if those ends are equal."""
    low, high = np.quantile(values, [0.025, 0.975], method="nearest")
    return (low, high) if low < high else (values.min(), values.max())


def _levels(values: np.ndarray) -> np.ndarray:
    low, high = middle(values)
    distinct = np.unique(values[(values >= low) & (values <= high)])
    return distinct if len(distinct) <= STEPS else np.linspace(low, high, STEPS)

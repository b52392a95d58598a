"""Searches for the mixes of least CO2 or cost whose whole 90% range meets each target."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.progress import track
from cemcast.studies.design.new_mixes import Bounds, MixGenerator
from cemcast.studies.fit.model import StudyModel, as_model
from cemcast.studies.result import Study
from cemcast.studies.tables.headers import short
from cemcast.studies.tables.table import Assignments, assignments, find_column, number
from cemcast.studies.tables.units import split_unit, with_unit

TOTAL, SHORTFALL = "total", "shortfall"
FIRST_TRIES, LATER_TRIES, ROUNDS, PARENTS = 3000, 800, 10, 30
MIXES_SHOWN = 5
APART = 0.1  # of the inputs' ranges, between any two mixes shown
CAVEAT = (
    "These are predictions, and the search favours mixes that the model overrates. It knows "
    "nothing of properties that were not fitted, such as workability. Make a trial batch."
)


@dataclass(frozen=True, kw_only=True)
class Design(Study):
    """A search's outcome. The table `mixes` has the proposals, and `tried` every mix scored."""

    goals: list[Goal]
    tried: pd.DataFrame = field(repr=False)
    model: StudyModel = field(repr=False)
    factors: dict[str, float]
    bounds: Bounds


@dataclass(frozen=True)
class Goal:
    """A limit on one target: from below if `sign` is 1, from above if it is −1."""

    target: str
    limit: float
    sign: int

    @property
    def end(self) -> str:
        """The end of the range that must meet the limit."""
        return f"{self.target}_{'lower' if self.sign > 0 else 'upper'}"

    def __str__(self) -> str:
        name, unit = split_unit(self.target)
        return with_unit(f"{name} at {'least' if self.sign > 0 else 'most'} {self.limit:g}", unit)


def design_study(
    model: StudyModel | str | Path,
    factors: Assignments,
    at_least: Assignments | None = None,
    at_most: Assignments | None = None,
    bounds: Assignments | None = None,
) -> Design:
    """Search between the tested mixes for the least sum of factor × amount.

    `bounds` gives an input one value, or a span as `"low:high"` or `(low, high)`.
    """
    model = as_model(model)
    goals = [*_goals(model, at_least, "--at-least", 1), *_goals(model, at_most, "--at-most", -1)]
    if not goals:
        raise InputError("Say what the mix must reach, such as --at-least strength=40.")
    prices, limits = _factors(model, factors), _bounds(model, bounds)
    tried = _search(model, MixGenerator(model, limits), goals, prices)
    if tried[SHORTFALL].iloc[0] > 0:
        nearest = "; ".join(f"{goal}: {tried[goal.end].iloc[0]:.4g}" for goal in goals)
        raise InputError(
            "No mix near the data meets the target with its whole range. The nearest gets to: "
            f"{nearest}. Ease the target or the bounds, or test more mixes."
        )
    mixes = _distinct(model, tried[tried[SHORTFALL].eq(0)]).drop(columns=SHORTFALL)
    for target in (t for t in model.choices if t not in mixes):
        mixes = mixes.join(model.ranged(target, mixes))
    return Design(
        summary=_summary(model, mixes.iloc[0], goals, prices, limits),
        tables={"mixes": mixes},
        params={"goals": "; ".join(map(str, goals)), "factors": prices, "bounds": limits},
        metrics={TOTAL: mixes[TOTAL].iloc[0]},
        goals=goals,
        tried=tried,
        model=model,
        factors=prices,
        bounds=limits,
    )


def _goals(model: StudyModel, given: Assignments | None, option: str, sign: int) -> list[Goal]:
    return [
        Goal(find_column(model.choices, name, option), number(value, f"{option}, {name}"), sign)
        for name, value in assignments(given, option).items()
    ]


def _factors(model: StudyModel, given: Assignments) -> dict[str, float]:
    amounts = [column for column in model.inputs.columns if column not in model.inputs.levels]
    factors = {
        find_column(amounts, name, "--factors"): number(value, f"--factors, {name}")
        for name, value in assignments(given, "--factors").items()
    }
    if not any(factors.values()):
        raise InputError("Give each ingredient's CO2 or cost, such as --factors cement=0.9.")
    if taken := {TOTAL, SHORTFALL} & {*model.inputs.columns, *model.choices}:
        raise InputError(f'The results need the header "{taken.pop()}". Rename yours and refit.')
    return factors


def _bounds(model: StudyModel, given: Assignments | None) -> Bounds:
    bounds: Bounds = {}
    for name, value in assignments(given, "--bounds").items():
        column = find_column(model.inputs.columns, name, "--bounds")
        if column in model.inputs.levels:
            bounds[column] = find_column(model.inputs.levels[column], str(value), "--bounds")
        else:
            bounds[column] = _span(model, column, value)
    age = model.age
    if age and age not in bounds and model.training[age].nunique() > 1:
        usual = model.training[age].mode()[0]
        raise InputError(f'Say at which age the target holds: --bounds "{short(age)}={usual:g}".')
    return bounds


def _span(model: StudyModel, column: str, value: object) -> tuple[float, float]:
    """Read an input's bounds, of which one end may be open, and narrow them to the data's range."""
    what = f"--bounds, {short(column)}"
    least, most = model.extent.low[column], model.extent.high[column]
    ends = list(value) if isinstance(value, tuple | list) else str(value).split(":", 1)
    low = -np.inf if ends[0] in ("", None) else number(ends[0], what)
    high = np.inf if ends[-1] in ("", None) else number(ends[-1], what)
    if max(low, least) > min(high, most):
        raise InputError(
            f'{what}: "{value}" leaves nothing of the data, which runs from {least:g} to {most:g}. '
            "Give a value, or LOW:HIGH, within that."
        )
    return float(max(low, least)), float(min(high, most))


def _search(
    model: StudyModel, generator: MixGenerator, goals: list[Goal], factors: dict[str, float]
) -> pd.DataFrame:
    """List every mix tried, best first. Each round tries new mixes near the best so far."""

    def weigh(mixes: pd.DataFrame) -> pd.DataFrame:
        ranges = [model.ranged(t, mixes) for t in dict.fromkeys(goal.target for goal in goals)]
        total = mixes[list(factors)] @ pd.Series(factors)
        mixes = mixes.assign(**{TOTAL: total.round(10)}).join(ranges)
        short_by = (
            (g.sign * (g.limit - mixes[g.end])).clip(lower=0) / model.training[g.target].std()
            for g in goals
        )
        return mixes.assign(**{SHORTFALL: sum(short_by)})

    first = pd.concat([generator.tested, generator.propose(None, FIRST_TRIES)], ignore_index=True)
    if first.empty:
        raise InputError("No mix within these bounds is near the data. Widen --bounds.")
    tried = weigh(first)
    for _ in track(range(ROUNDS), "Searching"):
        parents = _distinct(model, _ranked(tried, model), PARENTS, APART / 5)
        if len(children := generator.propose(parents, LATER_TRIES)):
            tried = pd.concat([tried, weigh(children)], ignore_index=True)
    return _ranked(tried, model)


def _ranked(tried: pd.DataFrame, model: StudyModel) -> pd.DataFrame:
    once = tried.drop_duplicates(model.inputs.columns)
    return once.sort_values([SHORTFALL, TOTAL], kind="stable", ignore_index=True)


def _distinct(
    model: StudyModel, ranked: pd.DataFrame, count: int = MIXES_SHOWN, apart: float = APART
) -> pd.DataFrame:
    """Take the best mixes, passing over any that is much like a better one."""
    points = model.extent.scaled(model.inputs.encode(ranked))
    free = np.ones(len(ranked), dtype=bool)
    picked: list[int] = []
    while free.any() and len(picked) < count:
        picked.append(int(free.argmax()))
        free &= np.linalg.norm(points - points[picked[-1]], axis=1) > apart
    return ranked.iloc[picked].reset_index(drop=True)


def _summary(
    model: StudyModel, best: pd.Series, goals: list[Goal], factors: dict[str, float], bounds: Bounds
) -> list[str]:
    amounts = (
        f"{short(c)} {best[c] if c in model.inputs.levels else format(best[c], 'g')}"
        for c in model.inputs.columns
    )
    lines = [f"Best mix, with a total of {best[TOTAL]:.5g}: {'; '.join(amounts)}."]
    for goal in goals:
        middle, low, high = (best[goal.target + end] for end in ("", "_lower", "_upper"))
        lines.append(f"{goal}: predicted {middle:.4g}, 90% range {low:.4g} to {high:.4g}.")
    if free := [short(c) for c in model.inputs.columns if c not in factors and c not in bounds]:
        lines.append(f"With no factor and no bounds, these varied for free: {'; '.join(free)}.")
    return [*lines, CAVEAT]

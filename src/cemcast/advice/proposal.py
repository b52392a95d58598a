"""The levers that a product's records suggest, for the plant to confirm."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cemcast.advice.levers import BLENDED
from cemcast.conformity.requirements import clinker_share, requirements
from cemcast.forecast.beyond.effects import assumed_effect
from cemcast.records.checks.screening import screen
from cemcast.settings import Settings
from cemcast.settings.products import Lever

FEWEST_VALUES = 10
RECENT_VALUES = 365

# A day's step, and the least reach to either side of the usual value.
_FINENESS = {
    "blaine": (10, 20),
    "residue_45": (1, 2),
    "residue_32": (1, 3),
    "residue_90": (0.2, 0.4),
}
_COMPOSITION = dict.fromkeys(["clinker", *BLENDED], (1, 3))
MINOR = 5  # % of a cement, up to which a constituent is no main one


def proposed_levers(records: pd.DataFrame, product: str, settings: Settings) -> dict[str, Lever]:
    """A measure of fineness, and the clinker or what replaces it, if the records have them.

    Each range covers where the mill has run, and keeps to the composition of the cement's type.
    """
    own = screen(records[records["product"] == product], settings.delays)
    values = {
        column: own[column].dropna().tail(RECENT_VALUES)
        for column in [*_FINENESS, *_COMPOSITION, "gypsum"]
        if column in own and (own[column] > 0).sum() >= FEWEST_VALUES
    }
    cement = requirements(product, settings).cement
    allowed = cement and clinker_share(cement)
    levers = {}
    for kind, names in (_FINENESS, _FINENESS), (_COMPOSITION, _likeliest_first(values)):
        if column := next((name for name in names if name in values), None):
            (step, reach), usual = kind[column], values[column].median()
            ran = values[column].quantile([0.02, 0.98]).tolist()
            low = max(np.floor(min(ran[0], usual - reach) / step), 0) * step
            high = np.ceil(max(ran[1], usual + reach) / step) * step
            if kind is _COMPOSITION:
                least, most = _within_type(column, values, allowed) if allowed else (0, 100)
                low, high = max(low, np.ceil(least)), min(high, np.floor(most))
            if low < high:
                levers[column] = Lever(range=(round(low, 1), round(high, 1)), step=step)
    return levers


def _likeliest_first(values: dict[str, pd.Series]) -> list[str]:
    """Clinker's assumed effect is against limestone, so it doesn't fit a cement of slag or ash."""
    shares = {name: values[name].median() for name in BLENDED if name in values}
    main = max(shares, key=shares.__getitem__, default="limestone")
    is_own_lever = main != "limestone" and shares[main] > MINOR and assumed_effect(main)
    return [main] if is_own_lever else list(_COMPOSITION)


def lever_settings(levers: dict[str, Lever]) -> Iterator[str]:
    """Lines for the product's table in cemcast.toml.

    >>> list(lever_settings({"blaine": Lever(range=(380, 440), step=10)}))
    ['levers.blaine = { range = [380, 440], step = 10 }']
    """
    for column, lever in levers.items():
        ends = ", ".join(f"{end:g}" for end in lever.range or ())
        yield f"levers.{column} = {{ range = [{ends}], step = {lever.step:g} }}"


def proposed_lines(records: pd.DataFrame, product: str) -> list[str]:
    """What `init` writes. They are comments, since only the plant knows what its mills can set."""
    if lines := list(lever_settings(proposed_levers(records, product, Settings()))):
        head = (
            "For advice, check each lever's range and its largest step in a day, and remove its #:"
        )
        tail = "tonnes_per_year = 400_000  # your own figure, for what a year would save"
        return [f"# {line}" for line in (head, *lines, tail)]
    return ["# Advice needs a lever, an input that the mill sets. See docs/plant/advice.md."]


def _within_type(
    column: str, values: dict[str, pd.Series], allowed: tuple[float, float]
) -> tuple[float, float]:
    """The standard counts clinker without the gypsum."""
    usual = {name: float(own.median()) for name, own in values.items()}
    without_gypsum = 100 - usual.get("gypsum", 0)
    least, most = (share * without_gypsum / 100 for share in allowed)
    if column == "clinker":
        return least, most
    others = sum(usual.get(name, 0) for name in BLENDED if name != column)
    return without_gypsum - most - others, without_gypsum - least - others

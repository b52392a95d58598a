"""A product beside its specification, a row for each requirement."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from cemcast.conformity import limits
from cemcast.conformity.characteristic import MIN_RESULTS, Characteristic, counted
from cemcast.plant.view import ProductView
from cemcast.reports.page import BLANK
from cemcast.wording import capital, chance, count, signed


@dataclass(frozen=True)
class Requirement:
    """Each figure comes with a remark in small print."""

    name: str
    limit: str
    measured: tuple[str, str]
    outlook: tuple[str, str]
    margin: tuple[str, str]
    missed: bool


def requirements(product: ProductView) -> list[Requirement]:
    """Characteristic strengths, then single results, over the last 12 months."""
    return [*map(_characteristic, product.characteristics), *_single_results(product)]


def basis(product: ProductView) -> str:
    """Which samples the characteristic strengths rest on, or why there are none."""
    kind = product.aims.sample_type
    samples = f'"{kind}" samples' if kind else "samples"
    if not product.characteristics:
        return f"A characteristic strength needs {MIN_RESULTS} tested {samples} in 12 months."
    unset = "" if product.aims.spec else " No specification is set in cemcast.toml."
    return (
        f"In MPa, from all {samples} of the last 12 months.{unset} "
        "The outlook is advice: conformity rests on measured results."
    )


def _characteristic(value: Characteristic) -> Requirement:
    low, high = value.outlook_range
    sign = "≥" if value.side == "lower" else "≤"
    risk = "" if pd.isna(value.chance_of_missing) else f"{chance(value.chance_of_missing)} risk"
    return Requirement(
        f"{capital(value.side)} characteristic, {count(value.age, 'day')}",
        BLANK if value.limit is None else f"{sign} {value.limit:g}",
        (f"{value.measured:.1f}", count(value.results, "result")),
        (f"{value.outlook:.1f}", f"{low:.1f}–{high:.1f}") if value.curing else (BLANK, ""),
        (BLANK if value.limit is None else signed(value.margin), risk),
        value.margin < 0,
    )


def _single_results(product: ProductView) -> Iterator[Requirement]:
    """Every sample is held to these, whatever its type."""
    for age, spec in sorted(product.aims.spec.items(), reverse=True):
        results = counted(product.results(age), None, product.plant.as_of)["value"]
        ahead = product.forecasts["forecast"]
        ahead = ahead if age == product.plant.settings.target_age else ahead[:0]
        for name, sign, extreme, bounds in (
            ("Lowest", "≥", "min", (spec.single_lower, None)),
            ("Highest", "≤", "max", (None, spec.single_upper)),
        ):
            if bounds == (None, None) or results.empty:
                continue
            missed = int((limits.margin(results, bounds) < 0).sum())
            least = limits.margin(pd.concat([results, ahead]), bounds).min()
            yield Requirement(
                f"{name} single result, {count(age, 'day')}",
                f"{sign} {limits.nearer_bound(0, bounds)[1]:g}",
                (f"{results.agg(extreme):.1f}", f"{missed} outside" if missed else ""),
                (f"{ahead.agg(extreme):.1f}" if len(ahead) else BLANK, ""),
                (signed(least), ""),
                least < 0,
            )

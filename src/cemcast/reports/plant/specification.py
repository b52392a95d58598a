"""A product beside its specification, a row for each requirement."""

from dataclasses import dataclass

import pandas as pd

from cemcast.conformity import limits
from cemcast.conformity.characteristic import MIN_RESULTS, Characteristic, forecasts_of
from cemcast.conformity.requirements import Limit
from cemcast.conformity.samples import counted
from cemcast.plant.product import ProductView
from cemcast.records.columns import strength_age
from cemcast.records.labels import label, with_unit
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
    """Characteristic values, then single results, over the last 12 months."""
    year = counted(product.records, None, product.plant.as_of)
    tested = year.columns[year.notna().any()]
    singles = [limit for limit in product.requirements.of_each_result if limit.column in tested]
    return [
        *map(_characteristic, product.characteristics),
        *(_single_result(limit, year[limit.column].dropna(), product) for limit in singles),
    ]


def basis(product: ProductView) -> str:
    """Which limits and samples the table rests on, or why it has no characteristic values."""
    asked, kind = product.requirements, product.aims.sample_type
    samples = f'"{kind}" samples' if kind else "samples"
    if product.aims.reference:
        return "The lab's reference cement has no specification."
    if not asked:
        origin = "No specification is set in cemcast.toml."
    elif asked.cement:
        own = ", and the plant's own" if any(limit.own for limit in asked.all) else ""
        origin = f"The limits are {asked.standard}'s for the class and type in the name{own}."
    else:
        origin = "The limits are the plant's own."
    if not asked.statistical:
        return (
            f"{origin} Under {asked.standard}, each result of the last 12 months is held to them."
        )
    if not product.characteristics:
        needs = f"A characteristic strength needs {MIN_RESULTS} tested {samples} in 12 months."
        return f"{origin} {needs}"
    return (
        f"Strengths in MPa, from all {samples} of the last 12 months. {origin} "
        "The outlook is advice: conformity rests on measured results."
    )


def _characteristic(value: Characteristic) -> Requirement:
    (low, high), digits = value.outlook_range, limits.decimals(value.column)
    risk = "" if pd.isna(value.chance_of_missing) else f"{chance(value.chance_of_missing)} risk"
    return Requirement(
        f"{capital(value.side)} characteristic, {_subject(value.column)}",
        BLANK if value.limit is None else _limit(value.column, value.side, value.limit),
        (f"{value.measured:.{digits}f}", count(value.results, "result")),
        (f"{value.outlook:.1f}", f"{low:.1f}–{high:.1f}") if value.curing else (BLANK, ""),
        (
            BLANK if value.limit is None else signed(value.margin, digits),
            "as measured" if value.failed else risk,
        ),
        value.margin < 0,
    )


def _single_result(limit: Limit, results: pd.Series, product: ProductView) -> Requirement:
    """Every sample is held to these, whatever its type."""
    name, extreme = ("Lowest", "min") if limit.side == "lower" else ("Highest", "max")
    ahead = forecasts_of(limit.column, product.forecasts, product.plant.settings)["forecast"]
    missed = int((limits.margin(results, limit.bounds) < 0).sum())
    least = limits.margin(pd.concat([results, ahead]), limit.bounds).min()
    digits = limits.decimals(limit.column)
    return Requirement(
        f"{name} single result, {_subject(limit.column)}",
        _limit(limit.column, limit.side, limit.value),
        (f"{results.agg(extreme):.{digits}f}", f"{missed} outside" if missed else ""),
        (f"{ahead.agg(extreme):.1f}" if len(ahead) else BLANK, ""),
        (signed(least, digits), ""),
        least < 0,
    )


def _subject(column: str) -> str:
    return count(age, "day") if (age := strength_age(column)) else label(column)


def _limit(column: str, side: str, value: float) -> str:
    number = f"{value:g}" if strength_age(column) else with_unit(f"{value:g}", column)
    return f"{'≥' if side == 'lower' else '≤'} {number}"

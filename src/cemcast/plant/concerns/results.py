"""Concerns about what has been measured: single results, and the characteristic values."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from cemcast.conformity import limits
from cemcast.conformity.characteristic import Characteristic
from cemcast.conformity.risks import held_to
from cemcast.forecast.risk import Bounds
from cemcast.plant.concerns.concern import Concern, Extent, Level, Topic
from cemcast.plant.concerns.samples import OLDEST_NEWS, is_news, mill_of, odds, sample_name
from cemcast.plant.product import ProductView
from cemcast.records.columns import KEY, strength, strength_age
from cemcast.records.labels import label, with_unit
from cemcast.wording import capital, count

CHARACTERISTIC_STEP = 0.01  # of its limit: a year's figure moves slowly
FURTHER_MISS = 2.0  # MPa: a result that misses by so much more is told again
_BAND = "the edge of the action band"


@dataclass(frozen=True)
class _Line:
    """A bound on the strengths of one age, with its name and what crossing it calls for."""

    age: int
    is_weak: bool
    value: float
    name: str
    level: Level
    is_characteristic: bool = False

    @property
    def bounds(self) -> Bounds:
        return (self.value, None) if self.is_weak else (None, self.value)


def strengths(product: ProductView) -> Iterator[Concern]:
    """One concern for the weak results of all ages, and one for the strong."""
    lines = list(_lines(product))
    news = {age: _news(product, age) for age in {line.age for line in lines}}
    for is_weak in True, False:
        missed, named = [], set[tuple[int, int]]()
        for line in sorted(lines, key=lambda line: line.level.rank):
            results = news[line.age]
            past = results[limits.margin(results["value"], line.bounds) < 0]
            cases = {(line.age, row) for row in past.index}
            if line.is_weak == is_weak and cases - named:
                missed.append((line, past))
                named |= cases
        if missed:
            yield _missed(product, missed)


def _lines(product: ProductView) -> Iterator[_Line]:
    for age, spec in product.requirements.by_age.items():
        lower, upper = held_to(product.requirements, age)
        if lower is not None and lower == spec.single_lower:
            yield _Line(age, True, lower, "the limit for a single result", Level.ACT)
        if spec.lower is not None:
            level = Level.ACT if spec.lower == lower else Level.WATCH
            yield _Line(age, True, spec.lower, "the characteristic limit", level, True)
        if upper is not None:
            yield _Line(age, False, upper, "the limit for a single result", Level.ACT)
    for is_weak, edge in zip((True, False), product.aims.band or (), strict=False):
        yield _Line(product.plant.settings.target_age, is_weak, edge, _BAND, Level.WATCH)


def _news(product: ProductView, age: int) -> pd.DataFrame:
    results = product.results(age).assign(column=strength(age))
    return _unless_corrected(results[is_news(results["known_on"], product.plant)], product)


def _unless_corrected(results: pd.DataFrame, product: ProductView) -> pd.DataFrame:
    """The results without those of long ago that have only been corrected."""
    old = results[results["tested_on"] < pd.Timestamp(product.plant.as_of - OLDEST_NEWS)]
    if old.empty:
        return results
    corrected = old.reset_index(names="row").merge(product.plant.corrections[[*KEY, "column"]])
    return results.drop(corrected["row"])


def _missed(product: ProductView, missed: list[tuple[_Line, pd.DataFrame]]) -> Concern:
    lead = missed[0][0]
    urgent = [(line, past) for line, past in missed if line.level is lead.level]
    results = pd.concat(past for _, past in urgent)
    gap = max((past["value"] - line.value).abs().max() for line, past in urgent)
    side = "below" if lead.is_weak else "above"
    return Concern(
        lead.level,
        Topic.RESULT if lead.is_weak else Topic.STRONG,
        f"Result {side} {'the action band' if lead.name == _BAND else 'the limit'}",
        " ".join(_sentences(product, missed)),
        product.name,
        mill_of(results),
        cause="measured",
        section="products",
        extent=Extent(gap / FURTHER_MISS, _cases(results) if lead.level is Level.ACT else ()),
        since=results["known_on"].min().date(),
    )


def _cases(results: pd.DataFrame) -> tuple[str, ...]:
    """A name for each result, which outlasts a correction of its value or its sample's number."""
    places = results.groupby(["sampled_at", "column"]).cumcount()
    rows = zip(results["sampled_at"], results["column"], places, strict=True)
    return tuple(f"{when:%Y-%m-%d} {column} {place}" for when, column, place in rows)


def _sentences(product: ProductView, missed: list[tuple[_Line, pd.DataFrame]]) -> Iterator[str]:
    """Each age's worst result is named once, under the gravest line that it has crossed."""
    named = set()
    for line, past in missed:
        if line.age in named:
            side, results = "below" if line.is_weak else "above", count(len(past), "result")
            yield f"{results} at {count(line.age, 'day')} are {side} {line.value:g}, {line.name}."
        else:
            yield _sentence(product, line, past)
        named.add(line.age)


def _sentence(product: ProductView, line: _Line, past: pd.DataFrame) -> str:
    worst = past.loc[past["value"].idxmin() if line.is_weak else past["value"].idxmax()]
    sample, age = sample_name(worst, product.plant.as_of), count(line.age, "day")
    side, value = "below" if line.is_weak else "above", _beside(worst["value"], line.value, 1)
    if len(past) > 1:
        text = (
            f"{len(past)} recent results at {age} are {side} {line.value:g}, {line.name}. The "
            f"{'weakest' if line.is_weak else 'strongest'} is {sample}, at {value} MPa"
        )
    else:
        text = (
            f"{capital(sample)} reached {value} MPa at {age}, which is {side} {line.value:g}, "
            f"{line.name}"
        )
    return f"{text}; one result is no nonconformity." if line.is_characteristic else f"{text}."


def other_results(product: ProductView) -> Iterator[Concern]:
    """Setting, soundness and chemistry past a limit on each result."""
    breaches = limits.breaches(product.records, product.requirements)
    if breaches.empty:
        return
    breaches = breaches[is_news(breaches["known_on"], product.plant)]
    breaches = breaches.assign(tested_on=breaches["sampled_at"])
    breaches = breaches.merge(product.records[[*KEY, "mill"]])
    for (column, side), past in _unless_corrected(breaches, product).groupby(["column", "side"]):
        if strength_age(column):
            continue
        worst = past.loc[(past["value"] - past["limit"]).abs().idxmax()]
        word = "below" if side == "lower" else "above"
        value = _beside(worst["value"], worst["limit"], limits.decimals(column))
        text = (
            f"{capital(label(column))} is {with_unit(value, column)} in "
            f"{sample_name(worst, product.plant.as_of)}, which is {word} "
            f"{with_unit(format(worst['limit'], 'g'), column)}, the limit for a single result."
        )
        if len(past) > 1:
            text += f" So it is in {count(len(past) - 1, 'more recent sample')}."
        yield Concern(
            Level.ACT,
            Topic.REQUIREMENT,
            f"{capital(label(column))} {word} the limit",
            text,
            product.name,
            mill_of(past),
            cause=f"{column} {side}",
            section="products",
            extent=Extent(cases=_cases(past)),
            since=past["known_on"].min().date(),
        )


def characteristics(product: ProductView) -> Iterator[Concern]:
    """The measured value rules, and the outlook can only add a warning."""
    if product.idle:
        return
    for value in product.characteristics:
        if value.limit is not None and (said := _characteristic(value, value.limit)):
            level, title, text = said
            yield Concern(
                level,
                Topic.CHARACTERISTIC,
                f"Characteristic {'strength' if value.age else label(value.column)} {title}",
                f"The {value.name} {text}",
                product.name,
                cause=f"{value.column} {value.side}",
                section="products",
                extent=Extent(
                    -value.margin / (CHARACTERISTIC_STEP * abs(value.limit) or 1),
                    ("measured",) if value.failed else (),
                ),
            )


def _characteristic(value: Characteristic, limit: float) -> tuple[Level, str, str] | None:
    def shown(number: float) -> str:
        return with_unit(_beside(number, limit, limits.decimals(value.column)), value.column)

    stands = f"stands at {shown(value.measured)}"
    if value.failed:
        return Level.ACT, "past its limit", f"{stands}, past its limit of {limit:g}."
    heading = f"{stands} and is heading for {shown(value.expected)}"
    if value.margin < 0:
        return Level.ACT, "heading past its limit", f"{heading}, past its limit of {limit:g}."
    if value.chance_of_missing >= limits.WORTH_WATCHING_IN_SPEC:
        risk = f"The risk of missing its limit of {limit:g} is {odds(value.chance_of_missing)}."
        return Level.WATCH, "near its limit", f"{heading}. {risk}"
    return None


def _beside(value: float, limit: float, digits: int) -> str:
    """A value with enough decimals to show on which side of a limit it lies.

    >>> _beside(54.08, 54.15, 1), _beside(49.96, 50, 1), _beside(47, 50, 1)
    ('54.08', '49.96', '47.0')
    """
    is_close = round(abs(value - limit), 9) < 10**-digits and round(value, digits) != value
    return f"{value:.{digits + is_close}f}"

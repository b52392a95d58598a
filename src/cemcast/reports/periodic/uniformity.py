"""The report for customers: how much each cement's strength varies, after ASTM C917."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from cemcast.conformity.samples import of_type, without_slipped_strengths
from cemcast.conformity.uniformity import MOVING, Uniformity, repeated, uniformity
from cemcast.records.columns import strength, strength_ages
from cemcast.records.labels import label
from cemcast.records.quantities import STRENGTH
from cemcast.reports.page import Bullets, Heading, show
from cemcast.reports.periodic.books import Books
from cemcast.reports.periodic.doubts import doubts_on_the_lab
from cemcast.reports.periodic.left_out import left_out
from cemcast.reports.periodic.report import (
    NO_CERTIFICATE,
    SAMPLE_HEADERS,
    Figures,
    Part,
    Report,
    listed,
    stacked,
    still_curing,
)
from cemcast.reports.periodic.trend import Trend
from cemcast.reports.sheets import Sheet
from cemcast.wording import capital, count

EARLY_AGE, STANDARD_AGE = 7, 28
FEW_PAIRS = 10  # with fewer, the testing error is itself uncertain by a quarter or more

_CAVEAT = (
    f"{NO_CERTIFICATE} It follows ASTM C917, which informs and sets no limit, so nothing here "
    "passes or fails."
)
_NOTES = (
    "SD is the total standard deviation St of the period's results, and CV is St in % of the mean.",
    f"These rest on memory: that the moving average is of {MOVING} results; that over k repeats "
    "with differences d, the testing error is Se = √(Σd² / 2k); and that the corrected standard "
    "deviation is √(St² − Se²).",
    "A repeat counts only toward the testing error, in the period of its sample. The moving "
    "average starts with the period's fifth result.",
    "The strengths are as the lab tested them. Prisms by EN 196-1 and cubes by ASTM C109 give "
    "different figures, and a change of unit does not convert between them.",
)


def uniformity_report(books: Books, unit: str = "MPa") -> Report:
    """The report with every strength in MPa or in psi."""
    found = {name: _of_product(books, name, unit) for name in books.samples}
    every = [(name, age, one) for name, own in found.items() for age, one in own.items()]
    summary = pd.DataFrame(_row(*each, unit) for each in every)
    gone = {name: _left_out(books, name, list(own), unit) for name, own in found.items()}
    parts: list[Part] = [*still_curing(books)]
    for name, own in found.items():
        parts += _section(books, name, own, summary[summary["Product"] == name], unit)
        parts += listed(f"{name}: results left out", gone[name], {"Value": ",.5g"})
    value, moving = f"Strength, {unit}", f"Moving average, {unit}"
    headers = SAMPLE_HEADERS | {"value": value, "moving": moving, "repeat": f"Repeat, {unit}"}
    digits = "0" if unit == "psi" else "0.00"
    sheets = {"Summary": Sheet(summary, dict.fromkeys(_strengths(unit), digits) | {"CV, %": "0.0"})}
    for title, table in ("Results", "results"), ("Repeats", "pairs"):
        rows = stacked(getattr(one, table).assign(**{"Age, days": age}) for _, age, one in every)
        formats = dict.fromkeys([value, moving, headers["repeat"]], digits)
        sheets[title] = Sheet(rows.rename(columns=headers), formats)
    sheets["Left out"] = Sheet(stacked(gone.values()))
    lines = [_line(name, age, one, unit) for name, age, one in every]
    doubts = doubts_on_the_lab(books, {age for _, age, _ in every})
    return Report("Uniformity", books, _CAVEAT, parts, sheets, _NOTES, doubts + lines, doubts)


def _of_product(books: Books, name: str, unit: str) -> dict[int, Uniformity]:
    samples = of_type(books.samples[name], books.settings.product(name).sample_type)
    records, found = without_slipped_strengths(books.records_of[name]), {}
    for age in _ages(books.samples[name], books.settings.target_age):
        column = strength(age)
        own, all_times = (_in(unit, table, column) for table in (samples, records))
        pairs = books.period.of(repeated(all_times, books.repeats[name], column))
        found[age] = uniformity(own, pairs, column)
    return found


def _ages(samples: pd.DataFrame, target_age: int) -> list[int]:
    """The method's two ages and the plant's own. For 7 days, an earlier age may stand in."""
    tested = strength_ages(samples.dropna(axis=1, how="all")).values()
    early = max((age for age in tested if age <= EARLY_AGE), default=EARLY_AGE)
    return sorted({early, EARLY_AGE, STANDARD_AGE, target_age})


def _in(unit: str, table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.assign(**{column: table.reindex(columns=[column])[column] / STRENGTH[unit]})


def _strengths(unit: str) -> list[str]:
    names = "Mean", "SD", "Lowest", "Highest", "Testing error", "Corrected SD"
    return [f"{name}, {unit}" for name in names]


def _row(name: str, age: int, one: Uniformity, unit: str) -> dict[str, object]:
    mean, deviation, lowest, highest, error, corrected = _strengths(unit)
    return {
        "Product": name,
        "Age, days": age,
        "Results": len(one.results),
        mean: one.mean,
        deviation: one.deviation,
        "CV, %": 100 * one.deviation / one.mean,
        lowest: one.results["value"].min(),
        highest: one.results["value"].max(),
        "Repeats": len(one.pairs),
        error: one.testing_error,
        corrected: one.corrected_deviation,
        "Remark": _remark(one),
    }


def _remark(one: Uniformity) -> str:
    results, pairs = len(one.results), len(one.pairs)
    if results < 2:
        return f"Uniformity is not assessed: the period has {count(results, 'result')}."
    if not pairs:
        return "The testing error is not assessed: no sample has a repeat."
    if pd.isna(one.corrected_deviation):
        return "The corrected SD is not assessed: the testing error exceeds the total SD."
    rough = f"The testing error is rough, as it rests on {count(pairs, 'repeat')}."
    return rough if pairs < FEW_PAIRS else ""


def _section(
    books: Books, name: str, own: dict[int, Uniformity], rows: pd.DataFrame, unit: str
) -> Iterator[Part]:
    yield Heading(name)
    if kind := books.settings.product(name).sample_type:
        yield f'Only "{kind}" samples count. The testing error rests on every repeat.'
    formats = dict.fromkeys(_strengths(unit), _format(unit)) | {"CV, %": ".1f"}
    formats |= dict.fromkeys(["Results", "Repeats"], ",.0f")
    table = rows.drop(columns=["Product", "Remark"]).rename(columns={"Age, days": "Age"})
    table["Age"] = table["Age"].map(partial(count, noun="day"))
    remarks = [
        f"At {' and '.join(ages)}, {remark[0].lower()}{remark[1:]}"
        for remark, ages in table["Age"].groupby(rows["Remark"], sort=False)
        if remark
    ]
    if (table["Results"] > 0).any():
        yield Figures.of(f"{name}: uniformity", table[table["Results"] > 0], formats)
    if remarks := [*remarks, *_unpaired(books, name)]:
        yield Bullets(remarks)
    for age, one in own.items():
        if len(one.results) >= MOVING:
            title, mean = f"{name}: {age}-day strength, {unit}", show(one.mean, _format(unit))
            line = f"Moving average of {MOVING}"
            yield Trend(title, books.period, one.results, {f"Mean {mean}": one.mean}, line)


def _unpaired(books: Books, name: str) -> Iterator[str]:
    paired = books.repeats[name]
    if lost := len(books.period.of(books.records_of[name].loc[paired.index[paired.isna()]])):
        yield (
            f"No sample was found for {count(lost, 'repeat')}. A repeat needs the number of its "
            "sample."
        )


def _left_out(books: Books, name: str, ages: list[int], unit: str) -> pd.DataFrame:
    columns = list(map(strength, ages))
    table = left_out(books, name, columns, lambda column: f"{capital(label(column))}, {unit}")
    return _in(unit, table, "Value")


def _line(name: str, age: int, one: Uniformity, unit: str) -> str:
    if len(one.results) < 2:
        return f"{name}, {count(age, 'day')}: {_remark(one).lower()}"
    mean, deviation = (format(value, _format(unit)) for value in (one.mean, one.deviation))
    results = count(len(one.results), "result")
    return f"{name}, {count(age, 'day')}: mean {mean} {unit} and SD {deviation}, from {results}."


def _format(unit: str) -> str:
    return ",.0f" if unit == "psi" else ".2f"

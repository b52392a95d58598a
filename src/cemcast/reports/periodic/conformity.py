"""The report for the auditor: each product's measured results against each of its limits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from cemcast.conformity import limits
from cemcast.conformity.assessment import Check, Outcome, assess, clinker_without_gypsum, overall
from cemcast.conformity.characteristic import MIN_RESULTS
from cemcast.conformity.requirements import EN_197, Limit, Requirements, clinker_share, requirements
from cemcast.records.columns import KEY, strength_age
from cemcast.records.labels import label
from cemcast.reports.page import Bullets, Heading, show
from cemcast.reports.periodic.books import Books
from cemcast.reports.periodic.doubts import doubts_on_the_lab
from cemcast.reports.periodic.left_out import left_out
from cemcast.reports.periodic.report import (
    NO_CERTIFICATE,
    ORIGIN_HEADERS,
    SAMPLE_HEADERS,
    Figures,
    Part,
    Report,
    listed,
    named,
    stacked,
    still_curing,
)
from cemcast.reports.sheets import Sheet
from cemcast.wording import capital, count, listing

_CAVEAT = (
    f"{NO_CERTIFICATE} It is the plant's own arithmetic on its own results, and only a "
    "certification body can attest conformity. Check the limits against your copy of the standard."
)
_ON_EN_197 = (
    "The limits of EN 197-1 are taken from Spain's RC-16, which reproduces the 2011 edition.",
    "These rest on memory: that the control period is 12 months of spot samples at the point of "
    "release, that EN 197-1 tabulates k by bands and allows values between them, and the clinker "
    "share of each type.",
)
_ON_K = (
    "A characteristic value is mean − k × SD for a lower limit, and mean + k × SD for an upper "
    f"one, given {MIN_RESULTS} results. The fractile is 5% for lower limits on strength, and 10% "
    "for all else.",
    "The exact k is the one-sided tolerance factor at 95% confidence, and decides the result. The "
    "tabulated k is from GOST 30515, and from 200 results on from BS 3892-1. That EN 197-1 has the "
    "same table rests on memory.",
)
_ON_RESULTS = (
    "Every sample is held to the limits on single results, whatever its type. A value on its "
    "limit meets it. A repeat test is no further sample, and no forecast enters any figure."
)
_ASSESSMENT = [
    *("Product", "Property", "Applies to", "Side", "Limit", "Limit from", "Results", "Mean", "SD"),
    *("Exact k", "Value", "Result", "Tabulated k", "Value by table", "Result by table"),
    *("Results past the limit", "Why not assessed"),
]


@dataclass(frozen=True)
class _Product:
    name: str
    books: Books

    @property
    def samples(self) -> pd.DataFrame:
        return self.books.samples[self.name]

    @property
    def sample_type(self) -> str | None:
        return self.books.settings.product(self.name).sample_type

    @cached_property
    def asked(self) -> Requirements:
        return requirements(self.name, self.books.settings)

    @cached_property
    def checks(self) -> list[Check]:
        return assess(self.samples, self.asked, self.sample_type)

    @cached_property
    def left_out(self) -> pd.DataFrame:
        return left_out(self.books, self.name, self.asked.columns)

    @cached_property
    def outside(self) -> pd.DataFrame:
        past = limits.breaches(self.samples, self.asked).sort_values(KEY, kind="stable")
        past = past.assign(column=past["column"].map(named)).drop(columns=["side", "known_on"])
        headers = {"column": "Property", "value": "Value", "limit": "Limit"}
        return past.rename(columns=SAMPLE_HEADERS | headers)


def conformity_report(books: Books) -> Report:
    books.refuse_reference()
    products = [_Product(name, books) for name in books.samples]
    summary = pd.DataFrame(map(_summary, products))
    failed = summary["Result"] == capital(Outcome.FAIL)
    parts: list[Part] = [*_period(books, products), *still_curing(books)]
    parts += [Figures.of("Summary", summary, {"Samples": ",.0f"}, failed)]
    parts += [part for product in products for part in _section(product)]
    rows = [_row(product, check) for product in products for check in product.checks]
    digits = ["Mean", "SD", "Exact k", "Value", "Value by table"]
    sheets = {
        "Summary": Sheet(summary),
        "Assessment": Sheet(
            pd.DataFrame(rows, columns=_ASSESSMENT), dict.fromkeys(digits, "0.000")
        ),
        "Outside limits": Sheet(stacked(product.outside for product in products)),
        "Left out": Sheet(stacked(product.left_out for product in products)),
        "Results": Sheet(_results(products)),
    }
    notes = [
        *(_ON_EN_197 if any(p.asked.standard == EN_197 for p in products) else ()),
        *(_ON_K if any(p.asked and p.asked.statistical for p in products) else ()),
        _ON_RESULTS,
    ]
    lines = [f"{r.Product}: {r.Result.lower()}. {r.Remark}".strip() for r in summary.itertuples()]
    doubts = doubts_on_the_lab(books, {age for each in products for age in each.asked.by_age})
    return Report("Conformity", books, _CAVEAT, parts, sheets, notes, doubts + lines, doubts)


def _period(books: Books, products: Sequence[_Product]) -> Iterator[str]:
    past = replace(books.period, last=min(books.period.last, books.workspace.day))
    if past.days not in (365, 366) and any(p.asked.standard == EN_197 for p in products):
        so_far = "" if past == books.period else " so far"
        yield (
            f"This period has {count(past.days, 'day')}{so_far}. The control period of EN 197-1 "
            "is 12 months, which rests on memory."
        )


def _summary(product: _Product) -> dict[str, object]:
    checks, sentences = product.checks, []
    failed = [check for check in checks if check.outcome is Outcome.FAIL]
    narrow = [c for c in checks if c.tabulated_outcome is Outcome.FAIL and c not in failed]
    unassessed = [check for check in checks if check.obstacle]
    for words, some in (
        ("Fails on", failed),
        ("With the tabulated k it would fail on", narrow),
        ("Not assessed, or only in part:", unassessed),
    ):
        if some:
            sentences.append(f"{words} {_properties(some)}.")
    sentences += product.asked.gaps
    return {
        "Product": product.name,
        "Standard": product.asked.standard or ("Own limits" if checks else "None"),
        "Samples": len(product.samples),
        "Result": capital(overall(checks, product.asked)),
        "Remark": " ".join(sentences) if checks else "It has no limits.",
    }


def _properties(checks: Sequence[Check]) -> str:
    names = list(dict.fromkeys(map(_property, checks)))
    return listing(names, most=len(names))


def _property(check: Check) -> str:
    """A reader takes a strength that fails for a weak one."""
    is_high = strength_age(check.limit.column) and check.limit.side == "upper"
    return label(check.limit.column) + (" (too high)" if is_high and not check.obstacle else "")


def _section(product: _Product) -> Iterator[Part]:
    name, assessed = product.name, [check for check in product.checks if not check.obstacle]
    yield Heading(name)
    yield f"{capital(overall(product.checks, product.asked))}. {_basis(product)}"
    for title, single in ("characteristic values", False), ("single results", True):
        if checks := [check for check in assessed if check.limit.single == single]:
            failed = [check.outcome is Outcome.FAIL for check in checks]
            yield Figures(f"{name}: {title}", list(map(_cells, checks)), ["Result"], failed)
    remarks = [*_unassessed(product.checks), *product.asked.gaps, *product.asked.hints]
    if remarks := [*remarks, *_clinker(product)]:
        yield Bullets(remarks)
    formats = {"Value": ".5g", "Limit": "g"}
    yield from listed(f"{name}: results outside their limits", product.outside, formats)
    yield from listed(f"{name}: results left out", product.left_out, formats)


def _basis(product: _Product) -> str:
    asked, cement = product.asked, product.asked.cement
    if not asked:
        return "It has no limits. Enter them under spec in cemcast.toml."
    if not asked.statistical:
        return f"Each result is held to the plant's own limits for {asked.standard}."
    if cement:
        kind = "/".join(filter(None, (cement.kind, cement.level)))
        read = " ".join(filter(None, ("CEM", kind, f"{cement.strength}", cement.early)))
        own = ' Those marked "own" are the plant\'s.' if any(x.own for x in asked.all) else ""
        text = f"The limits are those of {EN_197} for {read}.{own}"
    elif asked.standard:
        text = "The limits are the plant's own."
    else:
        text = (
            "The limits are the plant's own. No standard is set in cemcast.toml, so lower and "
            "upper are taken as limits on the characteristic value."
        )
    if product.sample_type:
        text += f' Only "{product.sample_type}" samples count toward characteristic values.'
    return text


def _cells(check: Check) -> dict[str, str]:
    limit, digits = check.limit, limits.decimals(check.limit.column)
    cells = {
        "Property": named(limit.column),
        "Limit": f"{'≥' if limit.side == 'lower' else '≤'} {limit.value:g}{_marks(limit)}",
        "Results": f"{check.results:,}",
    }
    if limit.single:
        cells |= {"Worst": _beside(check.value, limit, digits), "Outside": f"{check.outside:,}"}
        return cells | {"Result": capital(check.outcome)}
    other = check.tabulated_outcome
    return cells | {
        "Mean": show(check.mean, f".{digits + 1}f"),
        "SD": show(check.deviation, f".{digits + 1}f"),
        "Exact k": f"{check.k:.3f}",
        "Value": _beside(check.value, limit, digits + 1),
        "Tabulated k": f"{check.tabulated_k:.2f}",
        "Value by table": _beside(check.tabulated_value, limit, digits + 1),
        "Result": capital(check.outcome)
        + ("" if other is check.outcome else f"; {other} by table"),
    }


def _marks(limit: Limit) -> str:
    return " (own)" if limit.own else " (from memory)" if limit.from_memory else ""


def _beside(value: float, limit: Limit, digits: int) -> str:
    """A value with enough decimals that rounding doesn't put it on its limit."""
    while digits < 5 and round(value, digits) == limit.value != round(value, 9):
        digits += 1
    return show(value, f"z.{digits}f")


def _unassessed(checks: Sequence[Check]) -> Iterator[str]:
    by_obstacle = defaultdict(list)
    for check in checks:
        by_obstacle[check.obstacle].append(check)
    for obstacle, own in by_obstacle.items():
        if obstacle:
            yield f"Not assessed for {_properties(own)}: {obstacle}."


def _clinker(product: _Product) -> Iterator[str]:
    allowed = product.asked.cement and clinker_share(product.asked.cement)
    if allowed and len(shares := clinker_without_gypsum(product.samples)):
        yield (
            f"Without gypsum, the clinker share of {count(len(shares), 'sample')} averaged "
            f"{shares.mean():.1f}%. From memory, this type has {allowed[0]}–{allowed[1]}%. That "
            "is for information, and no part of the result."
        )


def _row(product: _Product, check: Check) -> list[object]:
    limit = check.limit
    source = "the plant" if limit.own else f"{product.asked.standard}{_marks(limit)}"
    by_table = [check.tabulated_k, check.tabulated_value, capital(check.tabulated_outcome)]
    return [
        *(product.name, named(limit.column)),
        "each result" if limit.single else "characteristic value",
        *(limit.side, limit.value, source, check.results, check.mean, check.deviation),
        *(check.k, check.value, capital(check.outcome)),
        *([None] * 3 if limit.single else by_table),
        *(check.outside, check.obstacle or None),
    ]


def _results(products: Sequence[_Product]) -> pd.DataFrame:
    """Every sample with the results that have limits, so that an auditor can redo the sums."""
    samples = stacked(product.samples for product in products)
    columns = dict.fromkeys(column for product in products for column in product.asked.columns)
    headers = SAMPLE_HEADERS | ORIGIN_HEADERS
    headers |= {column: named(column) for column in columns}
    return samples.filter(headers).rename(columns=headers)

"""The report for management: strength against target, what went wrong, and how forecasts did."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import pandas as pd

from cemcast.conformity.limits import breaches
from cemcast.conformity.performance import Performance, performance
from cemcast.conformity.requirements import requirements
from cemcast.forecast.accuracy import FEWEST_DAYS, score_issued
from cemcast.forecast.issuing import nothing_issued
from cemcast.plant.stored import fit_to_score
from cemcast.records.columns import KEY
from cemcast.reports.accuracy import KEY_TO_TERMS, accuracy
from cemcast.reports.page import Heading, Note, Table
from cemcast.reports.periodic.advice import follow_through
from cemcast.reports.periodic.books import Books
from cemcast.reports.periodic.doubts import doubts_on_the_lab
from cemcast.reports.periodic.happenings import happenings
from cemcast.reports.periodic.left_out import left_out
from cemcast.reports.periodic.report import (
    NO_CERTIFICATE,
    ORIGIN_HEADERS,
    SAMPLE_HEADERS,
    Figures,
    Part,
    Report,
    awaited,
    listed,
    named,
    stacked,
    still_curing,
)
from cemcast.reports.periodic.trend import Trend
from cemcast.reports.sheets import Sheet
from cemcast.wording import capital, count
from cemcast.workspace.told.issued import load_issued

FEWEST_CHARTED = 3
_MOVED = timedelta(days=62)  # a forecast is filed under the date that its sample then had
_CAVEAT = f"{NO_CERTIFICATE} The conformity report holds the results to their limits."
_NOTES = (
    "Strengths are in MPa, of all sample types. Repeat tests and the reference cement are left "
    "out. The target and the band are those in cemcast.toml today.",
    "The safe target is the lowest mean at which a cement passes its strength limits in 19 years "
    "of 20, and no lower than its floor. It rests on the 12 months of results that were known at "
    "the period's end. Given away is how far the mean of the mills' samples lay above it.",
    "Expected is the mean with each sample that is still curing taken at its last forecast.",
    "Outside limits counts the results of any property past a limit on single results. No figure "
    "here rests on memory, but the limits of EN 197-1 come from a reproduction of it.",
    f"The forecasts are those issued at the time, for the period's samples. {KEY_TO_TERMS}",
)
_FORMATS = {
    **dict.fromkeys(["Samples", "Results", "Curing", "Below band", "Above band"], ",.0f"),
    **dict.fromkeys(
        ["Mean", "Target", "Safe target", "Given away", "Expected", "Lowest", "Highest"], ".1f"
    ),
    **{"Mean less target": "+z.1f", "SD": ".2f", "Outside limits": ",.0f"},
    **{"Mean before": ".1f", "SD before": ".2f"},
}
_LEVEL = [
    "Results",
    "Mean",
    "Target",
    "Mean less target",
    "Safe target",
    "Given away",
    "Curing",
    "Expected",
]
_SCATTER = ["SD", "Lowest", "Highest", "Below band", "Above band", "Outside limits"]


def month_report(books: Books) -> Report:
    books.refuse_reference()
    issued = load_issued(books.workspace, since=books.period.first - _MOVED)
    issued = books.store.under_present_keys(issued) if len(issued) else nothing_issued()
    issued = fit_to_score(issued, books.store)
    samples = {name: _with_forecasts(own, issued, books) for name, own in books.samples.items()}
    summary = pd.DataFrame(_summary(name, own, books) for name, own in samples.items())
    mills = [row for name, own in samples.items() for row in _by_mill(name, own, books)]
    by_mill = pd.DataFrame(mills, columns=["Product", "Mill", *_LEVEL, *_SCATTER])
    by_mill = by_mill.drop(columns="Safe target")
    scores = {name: accuracy(_scored(name, issued, books)) for name in samples}
    gone = {name: left_out(books, name, [books.settings.target]) for name in samples}
    events, event_sheets = happenings(books)
    advice, advice_sheets = follow_through(books)

    age, before = books.settings.target_age, books.period.before
    parts: list[Part] = [
        *map(Note, still_curing(books)),
        Heading("Strength against target"),
        _figures(f"{age}-day strength, MPa", summary[["Product", *_LEVEL]]),
        Heading("Scatter"),
        _figures(
            f"Single {age}-day results in MPa, beside those of {before}",
            summary[["Product", *_SCATTER, "Mean before", "SD before"]],
        ),
        *advice,
        *events,
    ]
    for name, own in samples.items():
        parts += _section(name, own, by_mill[by_mill["Product"] == name], scores[name], books)
        parts += listed(f"{name}: results left out", gone[name], {"Value": "g"})

    excel = {name: "0.00" for name, spec in _FORMATS.items() if not spec.endswith(".0f")}
    errors = stacked(_under(name, table.frame) for name, (_, table) in scores.items())
    shares = dict.fromkeys(errors.select_dtypes(float), "0.00") | {"In range": "0%"}
    sheets = {
        "Summary": Sheet(summary, excel),
        "By mill": Sheet(by_mill, excel),
        **event_sheets,
        "Forecasts": Sheet(errors, shares),
        "Results": Sheet(_results(stacked(samples.values()), books)),
        "Left out": Sheet(stacked(gone.values())),
        **advice_sheets,
    }
    lines = [f"{name}: {_sentence(name, own, books)}" for name, own in samples.items()]
    doubts = doubts_on_the_lab(books, [age])
    return Report("Monthly report", books, _CAVEAT, parts, sheets, _NOTES, doubts + lines, doubts)


def _with_forecasts(samples: pd.DataFrame, issued: pd.DataFrame, books: Books) -> pd.DataFrame:
    """The samples, with `is_curing`, and the last `forecast` of those that are."""
    last = issued.drop_duplicates(KEY, keep="last")[[*KEY, "forecast"]]
    own = samples.merge(last, "left", KEY)
    is_curing = own.index.isin(awaited(own, books).index)
    return own.assign(is_curing=is_curing, forecast=own["forecast"].where(is_curing))


def _performance(name: str, samples: pd.DataFrame, books: Books) -> Performance:
    values = samples.reindex(columns=[books.settings.target, "forecast"]).astype(float)
    aims = books.settings.product(name)
    return performance(values[books.settings.target], values["forecast"], aims)


def _safe(name: str, books: Books) -> float:
    return np.nan if (mpa := books.safe_targets[name].mpa) is None else mpa


def _given_away(name: str, samples: pd.DataFrame, books: Books) -> float:
    """It is of the mean, since single results above the safe target are mere scatter."""
    mean = samples.merge(books.of_the_mills[name][KEY])[books.settings.target].mean()
    return float(np.maximum(mean - _safe(name, books), 0))


def _row(name: str, samples: pd.DataFrame, books: Books) -> dict[str, object]:
    now, asked = _performance(name, samples, books), requirements(name, books.settings)
    return {
        "Product": name,
        "Samples": now.samples,
        "Results": now.results,
        "Mean": now.mean,
        "Target": now.target,
        "Mean less target": now.gap,
        "Given away": _given_away(name, samples, books),
        "Curing": int(samples["is_curing"].sum()),
        "Expected": now.expected,
        "SD": now.deviation,
        "Lowest": now.lowest,
        "Highest": now.highest,
        "Below band": now.below_band,
        "Above band": now.above_band,
        "Outside limits": len(breaches(samples, asked)) if asked.of_each_result else float("nan"),
    }


def _summary(name: str, samples: pd.DataFrame, books: Books) -> dict[str, object]:
    before = _performance(name, books.period.before.of(books.judged[name]), books)
    row = _row(name, samples, books) | {"Mean before": before.mean, "SD before": before.deviation}
    return row | {"Safe target": _safe(name, books)}


def _by_mill(name: str, samples: pd.DataFrame, books: Books) -> Iterator[dict[str, object]]:
    if "mill" in samples and samples["mill"].nunique() > 1:
        for mill, own in samples.groupby(samples["mill"].fillna("Not stated")):
            yield _row(name, own, books) | {"Mill": mill}


def _scored(name: str, issued: pd.DataFrame, books: Books) -> pd.DataFrame:
    scored = score_issued(issued, books.records_of[name], books.settings)
    return scored.merge(books.samples[name][KEY])


def _figures(title: str, table: pd.DataFrame) -> Figures:
    """The columns on curing samples are left out of a period that has none."""
    if "Curing" in table and not table["Curing"].any():
        table = table.drop(columns=["Curing", "Expected"])
    return Figures.of(title, table, _FORMATS)


def _section(
    name: str, samples: pd.DataFrame, mills: pd.DataFrame, score: tuple[str, Table], books: Books
) -> Iterator[Part]:
    aims, settings = books.settings.product(name), books.settings
    yield Heading(name)
    yield capital(_sentence(name, samples, books))
    results = samples.assign(value=samples[settings.target]).dropna(subset="value")
    if len(results) >= FEWEST_CHARTED:
        levels = {} if aims.target is None else {f"Target {aims.target:g}": aims.target}
        for end, value in zip(("from", "to"), aims.band or (), strict=False):
            levels[f"Band {end} {value:g}"] = value
        yield Trend(
            f"{name}: {settings.target_age}-day strength, MPa", books.period, results, levels
        )
    if len(mills):
        yield _figures(
            f"{name}: by mill", mills.filter(["Mill", *_LEVEL, "SD"]).drop(columns="Target")
        )
    verdict, table = score
    if not table.rows:
        yield "No forecast of these samples has a result to be judged by."
        return
    rows = [dict(zip(table.frame.columns, row, strict=True)) for row in table.rows]
    yield Figures(f"{name}: how good the forecasts were", rows)
    too_short = (
        f"Of these results, {rows[-1]['In range']} ended in range. It takes a period of "
        f"{FEWEST_DAYS} days or more to tell a gain over the plain regression from luck."
    )
    yield too_short if books.period.days < FEWEST_DAYS else verdict


def _sentence(name: str, samples: pd.DataFrame, books: Books) -> str:
    now = _performance(name, samples, books)
    expected = f" With the forecasts, {now.expected:.1f} MPa is expected." if now.forecast else ""
    if not now.results:
        return f"not assessed, as no {books.settings.target_age}-day result is in.{expected}"
    mean = f"{count(now.results, 'result')} averaged {now.mean:.1f} MPa"
    if pd.notna(now.target):
        way = f"{abs(now.gap):.1f} {'above' if now.gap > 0 else 'below'}"
        mean += f", {way if round(now.gap, 1) else 'on'} the target of {now.target:g}"
    safe, away = books.safe_targets[name], _given_away(name, samples, books)
    if safe.mpa is None or np.isnan(away):
        return f"{mean}.{expected} What was given away is not assessed. {safe.reason}".strip()
    amount = f"{away:.1f} MPa" if round(away, 1) else "nothing"
    return f"{mean}.{expected} Against the safe target of {safe.mpa:.1f}, {amount} was given away."


def _under(product: str, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(Product=product)[["Product", *table]]


def _results(samples: pd.DataFrame, books: Books) -> pd.DataFrame:
    headers = SAMPLE_HEADERS | ORIGIN_HEADERS
    headers |= {books.settings.target: named(books.settings.target), "forecast": "Forecast, MPa"}
    return samples.filter(headers).rename(columns=headers)

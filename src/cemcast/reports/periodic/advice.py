"""How far the advice was followed, and the scatter and consumption before and after it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from cemcast.advice.estimating.samples import MillSamples
from cemcast.advice.following import Fate, Move, moves_in
from cemcast.advice.given_away import is_kwh_assumed, per_unit
from cemcast.advice.levers import read_levers
from cemcast.conformity.period import Period
from cemcast.records.labels import label
from cemcast.reports.page import Heading
from cemcast.reports.periodic.books import Books
from cemcast.reports.periodic.report import Figures, Part, named
from cemcast.reports.sheets import Sheet
from cemcast.wording import capital, day
from cemcast.workspace.told.advised import load_advised

BEFORE = timedelta(days=90)
_COUNTS = ["Days advised", "Days on hold", "Moves", "Followed", "Not followed", "Open"]
_FOLLOWED = {**dict.fromkeys(_COUNTS, ",.0f"), "Share followed": ".0%", "Days to follow": ".0f"}
_COMPARED = {"Before": ",.2f", "This period": ",.2f", "Change": "+z,.2f"}
_USED = {"Clinker, kg/t": 1000, "Grinding, kWh/t": 1, "Cost a tonne": 1, "CO2, kg/t": 1}
_NOTE = (
    "A move counts once, however many nights repeated it. It was followed if the journal or the "
    "samples showed the lever at least half of the way there while it was still advised. Before "
    "means the {days} days before the cement's first advice. The change in consumption follows "
    "from the levers' moves. Raw materials and weather change too, so a difference is no proof "
    "of what the advice did."
)


def follow_through(books: Books) -> tuple[list[Part], dict[str, Sheet]]:
    """The page's section and the workbook's sheets. A period without advice has neither."""
    given = load_advised(books.workspace, books.store)
    given = given[given["product"].isin(books.samples)]
    days = given["issued_on"].dt.date
    within = given[(days >= books.period.first) & (days <= books.period.last)]
    if within.empty:
        return [], {}
    moves = [m for m in moves_in(given) if books.period.overlaps(m.since, m.last_advised)]
    followed = pd.DataFrame(_followed(within, moves))
    parts: list[Part] = [
        Heading("Advice"),
        Figures.of("How far it was followed", followed, _FOLLOWED),
    ]
    compared = []
    for name in within["product"].unique():
        own = given[(given["product"] == name) & (days <= books.period.last)]
        first = own["issued_on"].min().date()
        compared.append(table := _compared(name, own, first, books))
        title = f"{name}: before the first advice, of {day(first)}, and in this period"
        figures = Figures.of(title, table.drop(columns="Product"), _COMPARED)
        counts = {name: cell.removesuffix(".00") for name, cell in figures.rows[0].items()}
        parts.append(replace(figures, rows=[counts, *figures.rows[1:]]))
    parts.append(_NOTE.format(days=BEFORE.days))
    return parts, {
        "Advice followed": Sheet(followed, {"Share followed": "0%"}),
        "Moves advised": Sheet(_listed(moves)),
        "Before and after": Sheet(pd.concat(compared), dict.fromkeys(_COMPARED, "0.00")),
    }


def _followed(given: pd.DataFrame, moves: Sequence[Move]) -> Iterator[dict[str, object]]:
    for (product, mill), rows in given.groupby(["product", "mill"]):
        own = [move for move in moves if (move.product, move.mill) == (product, mill)]
        fates = {capital(fate): sum(move.fate is fate for move in own) for fate in Fate}
        waits = [(m.ended - m.since).days for m in own if m.ended and m.fate is Fate.FOLLOWED]
        holds = (rows["advised"] == rows["now"]).groupby(rows["issued_on"]).all()
        yield {
            "Product": product,
            "Mill": mill or "All",
            "Days advised": len(holds),
            "Days on hold": int(holds.sum()),
            "Moves": len(own),
            **fates,
            "Share followed": len(waits) / len(own) if own else float("nan"),
            "Days to follow": pd.Series(waits, dtype=float).median(),
        }


def _listed(moves: Sequence[Move]) -> pd.DataFrame:
    rows = [
        [m.product, m.mill, label(m.lever), m.since, m.start, m.advised, capital(m.fate), m.ended]
        for m in moves
    ]
    headers = ["Product", "Mill", "Lever", "Advised on", "From", "To", "Outcome", "Seen on"]
    table = pd.DataFrame(rows, columns=headers)
    return table.astype(dict.fromkeys(["Advised on", "Seen on"], "datetime64[ns]"))


def _compared(name: str, given: pd.DataFrame, first: date, books: Books) -> pd.DataFrame:
    """Consumption is a change only, since the levers' figures don't give its level."""
    spans = (
        Period(first - BEFORE, first - timedelta(days=1)),
        Period(max(first, books.period.first), books.period.last),
    )
    samples, target = [span.of(books.of_the_mills[name]) for span in spans], books.settings.target
    results, age = [own[target] for own in samples], books.settings.target_age
    rows = {
        f"{age}-day results": [own.count() for own in results],
        "Mean, MPa": [own.mean() for own in results],
        "SD, MPa": [own.std() for own in results],
    }
    known = MillSamples.of(books.records_of[name], name, books.last_day, books.settings)
    levers = (
        read_levers(known, name, books.settings, books.store.journal)[0] if known.results else []
    )
    changes = []
    for lever in levers:
        said = given[given["lever"] == lever.column]
        logged = said["now"][:1], said["now"][said["issued_on"] >= pd.Timestamp(spans[1].first)]
        shown = [own.reindex(columns=[lever.column])[lever.column].dropna() for own in samples]
        before, after = (own.mean() for own in (shown if all(map(len, shown)) else logged))
        rows[named(lever.column)] = [before, after]
        changes.append(np.array(per_unit(lever), float) * (after - before))
    table = pd.DataFrame.from_dict(rows, "index", float, ["Before", "This period"])
    table["Change"] = table["This period"] - table["Before"]
    totals = np.reshape(changes, (-1, len(_USED))).sum(axis=0)
    for (title, scale), total in zip(_USED.items(), totals, strict=True):
        if np.nan_to_num(total):
            is_assumed = "kWh" in title and any(map(is_kwh_assumed, levers))
            table.loc[f"{title} (assumed)" if is_assumed else title, "Change"] = scale * total
    table = table.rename_axis("Figure").reset_index()
    return table.assign(Product=name)[["Product", *table]]

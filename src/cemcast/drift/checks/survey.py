"""Everything that is watched in each product on one night."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial

import pandas as pd

from cemcast.drift.checks.cement import STALE, cement_signals
from cemcast.drift.checks.errors import error_signals
from cemcast.drift.checks.feed import stopped_signals, unit_signals
from cemcast.drift.series.daily import RecentSamples
from cemcast.drift.signals import Signal
from cemcast.records.checks.screening import screen
from cemcast.records.columns import value_columns
from cemcast.records.moduli import oxides_of
from cemcast.records.prefixes import is_amount
from cemcast.records.timeline import age_of
from cemcast.settings import Settings
from cemcast.workspace.history.journal import Journal

LOOK_BACK = pd.Timedelta(days=730)


@dataclass(frozen=True)
class Survey:
    """One product's screened samples, and the signals made from them."""

    product: str
    samples: RecentSamples
    signals: list[Signal]


def survey(
    records: pd.DataFrame,
    scored: pd.DataFrame,
    as_of: date,
    settings: Settings,
    trained_through: Mapping[str, date],
    journal: Journal,
) -> Iterator[Survey]:
    """A survey of each product that is still being sampled or tested, but the lab's reference."""
    if records.empty:
        return
    today = pd.Timestamp(as_of)
    columns = [
        column
        for column in value_columns(records.columns)
        if age_of(column, settings.delays) <= settings.target_age and not is_amount(column)
    ]
    for product, own in _recent(records, today).groupby("product"):
        last_heard = own["sampled_at"].iloc[-1] + pd.Timedelta(days=settings.target_age)
        if last_heard + STALE < today or settings.product(product).reference:
            continue
        raw = RecentSamples.of(own, [c for c in columns if not oxides_of(c)])
        rescaled = list(unit_signals(raw, settings))
        unfit = {signal.column for signal in rescaled}
        usable = [column for column in columns if unfit.isdisjoint([column, *oxides_of(column)])]
        samples = RecentSamples.of(screen(own, settings.delays), usable)
        signals = [
            *rescaled,
            *stopped_signals(own, raw, as_of, settings, partial(journal.withdraws, product)),
            *cement_signals(samples, as_of, settings, trained_through.get(product)),
        ]
        if len(scored) and settings.target not in unfit:
            issued = _recent(scored, today)
            signals += error_signals(issued[issued["product"] == product], as_of, settings)
        yield Survey(product, samples, signals)


def _recent(table: pd.DataFrame, today: pd.Timestamp) -> pd.DataFrame:
    return table[table["sampled_at"].between(today - LOOK_BACK, today)]

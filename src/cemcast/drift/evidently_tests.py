"""The drift statistics as Evidently tests. No other module imports Evidently."""

import re
import warnings
from collections.abc import Mapping, Sequence
from datetime import date

import pandas as pd
from evidently import DataDefinition, Dataset, Report
from evidently.core.report import Snapshot
from evidently.legacy.calculations.stattests.registry import StatTest, register_stattest
from evidently.legacy.core import ColumnType
from evidently.metrics import ValueDrift

from cemcast.drift.episodes import Check, Episode
from cemcast.drift.signals import Outcome, Signal
from cemcast.drift.statistics import STATISTICS, Statistic, range_misses, step
from cemcast.drift.survey import survey
from cemcast.records.labels import label
from cemcast.settings import Settings


def judge_with_evidently(signals: Sequence[Signal]) -> list[Outcome]:
    """Each signal's score and verdict, from one Evidently report."""
    if not signals:
        return []
    result = _run(signals).dict()
    return [
        Outcome(float(metric["value"]), test["status"] == "FAIL")
        for metric, test in zip(result["metrics"], result["tests"], strict=True)
    ]


def alert_page(
    episode: Episode,
    records: pd.DataFrame,
    scored: pd.DataFrame,
    settings: Settings,
    trained_through: Mapping[str, date],
) -> str | None:
    """Evidently's page on the series behind an episode, from what `watch` had when it opened.

    The page needs no network. A silence has no series, and so no page.
    """
    own = records[records["product"] == episode.product]
    signals = [
        signal
        for surveyed in survey(own, scored, episode.opened_on, settings, trained_through)
        for signal in surveyed.signals
        if signal.check == episode.check and signal.column in episode.columns
    ]
    if not signals:
        return None
    signals.sort(key=lambda signal: episode.columns.index(signal.column))
    return _run(signals).get_html_str(as_iframe=False)


def _run(signals: Sequence[Signal]) -> Snapshot:
    named = {_title(number, signal): signal for number, signal in enumerate(signals, 1)}
    metrics = [
        ValueDrift(column=name, method=_method(signal.statistic), threshold=signal.threshold)
        for name, signal in named.items()
    ]

    def dataset(part: str) -> Dataset:
        frame = pd.DataFrame({name: pd.Series(getattr(s, part)) for name, s in named.items()})
        return Dataset.from_pandas(frame, DataDefinition(numerical_columns=list(named)))

    with warnings.catch_warnings(action="ignore"):  # about its own plots of constant series
        return Report(metrics, include_tests=True).run(dataset("current"), dataset("reference"))


def _title(number: int, signal: Signal) -> str:
    """A unique name, without the characters that Evidently's page would read as markup."""
    name = label(signal.column)
    if signal.check == Check.STOPPED:
        name = f"days with a test of {name}"
    elif signal.statistic is range_misses:
        name = f"share of {name} outside its range"
    elif signal.check == Check.STRENGTH:
        name += " less its forecast" if signal.statistic is step else " left unexplained"
    return re.sub(r"[^\w ,.-]", " ", f"{number}. {name}, {_name(signal.statistic)}")


def _name(statistic: Statistic) -> str:
    return statistic.__name__.replace("_", " ")


def _method(statistic: Statistic) -> str:
    return f"cemcast {_name(statistic)}"


def _register(statistic: Statistic) -> None:
    def test(
        reference: pd.Series, current: pd.Series, _: ColumnType, threshold: float
    ) -> tuple[float, bool]:
        score = statistic(reference.to_numpy(), current.to_numpy())
        return score, abs(score) >= threshold

    name = _method(statistic)
    register_stattest(StatTest(name, name, [ColumnType.Numerical]), test)


for _statistic in STATISTICS:
    _register(_statistic)

"""The drift statistics as Evidently tests. No other module imports Evidently."""

import html
import re
import warnings
from abc import ABC
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import pandas as pd
from evidently import DataDefinition, Dataset, Report
from evidently.core.report import Snapshot
from evidently.legacy.calculations.stattests.registry import StatTest, register_stattest
from evidently.legacy.core import ColumnType
from evidently.metrics import ValueDrift
from evidently.metrics.column_statistics import ValueDriftCalculation

from cemcast.drift.causes import agrees
from cemcast.drift.checks.survey import survey
from cemcast.drift.episodes import Check, Episode
from cemcast.drift.signals import ON_THE_WAY, Outcome, Signal, detect, judge_directly
from cemcast.drift.statistics import STATISTICS, Statistic, range_misses, shortfall, surplus
from cemcast.records.labels import label, unit
from cemcast.records.timeline import known_by
from cemcast.settings import Settings
from cemcast.workspace.history.journal import Journal


class _WithoutPlots(ValueDriftCalculation, ABC):
    """Evidently draws two plots for each test, which takes most of its time."""

    def _render(self, *_: object) -> list:
        return []


class UndrawnDrift(ValueDrift):
    """The same test, for a report of which only the verdicts are read."""

    __calculation_type__ = _WithoutPlots


def judge_with_evidently(signals: Sequence[Signal]) -> list[Outcome]:
    """Each signal's score and verdict, from one Evidently report."""
    if not signals:
        return []
    result = _run(signals, UndrawnDrift).dict()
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
    journal: Journal | None = None,
) -> str | None:
    """Evidently's page on the tests that an episode rests on, as they stood when it opened.

    The page needs no network. A silence has no test, and so no page.
    """
    day, name = episode.opened_on, episode.product
    own = known_by(records[records["product"] == name], day, settings.delays)
    signals = [
        signal
        for surveyed in survey(own, scored, day, settings, trained_through, journal or Journal())
        for signal in surveyed.signals
        if signal.check == episode.check
    ]
    found = [d for d in detect(signals, judge_directly) if agrees(episode, d)]
    clearest = [next((d for d in found if d.column == c), None) for c in episode.columns]
    shown = [
        d if d.outcome.drifted else replace(d, threshold=ON_THE_WAY * d.threshold)
        for d in clearest
        if d
    ]
    if not shown:
        return None
    page = _run(shown, ValueDrift).get_html_str(as_iframe=False)
    return page.replace("<body>", "<body>" + _heading(episode), 1)


def _heading(episode: Episode) -> str:
    title = html.escape(f"{episode.product}: the tests behind the alert of {episode.opened_on}")
    return (
        f'<header style="font-family: sans-serif; margin: 1rem"><title>{title}</title>'
        f"<h2>{title}</h2><p>{html.escape(episode.detail)}</p>"
        "<p>Evidently draws the latest days, without their dates, against the earlier ones. A "
        "series that only moved with the first is judged at half its threshold. The plant's page "
        "has the dated charts.</p></header>"
    )


def _run(signals: Sequence[Signal], metric: type[ValueDrift]) -> Snapshot:
    named = {_title(number, signal): signal for number, signal in enumerate(signals, 1)}
    metrics = [
        metric(column=name, method=_method(signal.statistic), threshold=signal.threshold)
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
    elif signal.statistic in (shortfall, surplus):
        name += " against its forecast, daily evidence"
    elif signal.check == Check.STRENGTH:
        name += " left unexplained in MPa"
    elif unit(signal.column):
        name += f" in {unit(signal.column)}"
    return re.sub(r"[^\w ,.%/-]", " ", f"{number}. {name}, {_name(signal.statistic)}")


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

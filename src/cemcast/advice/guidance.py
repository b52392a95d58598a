"""All that a product is told on a day: its set points, its safe target and what it gives away."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

import pandas as pd

from cemcast.advice.advising import advise
from cemcast.advice.estimating.samples import FRESH_DAYS, MillSamples
from cemcast.advice.given_away import GivenAway, given_away
from cemcast.advice.result import Advice, MillAdvice
from cemcast.advice.safe_target import SafeTarget, safe_target
from cemcast.causes.lab import LabOffset
from cemcast.records.columns import KEY
from cemcast.settings import Settings
from cemcast.workspace.history.journal import Journal

COLUMNS = [
    *("product", "mill", "lever", "now", "advised", "expected", "lower", "upper"),
    *("saving", "co2_saving", "basis"),
]


@dataclass(frozen=True)
class Guidance:
    """`error` is what kept it from being worked out, in which case the rest is empty."""

    advice: Advice
    safe: SafeTarget
    given_away: GivenAway | None = None
    error: Exception | None = None


@dataclass(frozen=True)
class Grounds:
    """A plant's day as the advice reads it.

    `forecasts` are those of the curing samples, with `outside`. `doubt` is a reason, besides the
    `lab`'s offset, to weaken no cement.
    """

    records: pd.DataFrame
    day: date
    settings: Settings
    forecasts: pd.DataFrame
    lab: LabOffset | None = None
    journal: Journal | None = None
    doubt: str = ""

    def guidance(self, product: str) -> Guidance:
        records = self.lab.at_worst(self.records) if self.lab else self.records
        given = records, product, self.day, self.settings
        safe, samples = safe_target(*given), MillSamples.of(*given)
        doubts = dict(self._doubts(product, samples))
        advice = advise(*given, self.journal, safe_target=safe.mpa, doubts=doubts)
        events = self.journal.events_of(product) if self.journal else []
        return Guidance(advice, safe, given_away(samples, safe, advice, events))

    def _doubts(self, product: str, samples: MillSamples) -> Iterator[tuple[str | None, str]]:
        if self.lab or self.doubt:
            yield None, "the lab is in doubt" if self.lab else self.doubt
            return
        outside = {tuple(row[:-1]): row[-1] for row in _values(self.forecasts, [*KEY, "outside"])}
        # A plant that forecasts from an early strength on has none yet for its youngest samples.
        first = min(self.settings.product(product).stages or self.settings.stages or [0])
        is_young = samples.day > self.day.toordinal() - (first and first + FRESH_DAYS)
        keys = _values(samples.table, KEY)
        latest = dict.fromkeys(samples.running, ()) | {
            mill: sample
            for mill, sample, young in zip(samples.mill.tolist(), keys, is_young, strict=True)
            if sample in outside or not young
        }
        for mill, sample in latest.items():
            if sample not in outside:
                yield mill, "its latest sample has no forecast"
            elif isinstance(outside[sample], str) and outside[sample]:
                yield mill, "its latest cement is beyond experience"


def advice_rows(advices: Iterable[Advice]) -> pd.DataFrame:
    """A row for each mill and lever. The savings are for a tonne of cement."""
    rows = [row for advice in advices for mill in advice.mills for row in _rows(advice, mill)]
    numbers = dict.fromkeys(COLUMNS[3:-1], float)
    table = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS, "str") | numbers)
    rounded = table.round(dict.fromkeys(numbers, 4) | dict.fromkeys(COLUMNS[5:8], 2))
    return rounded.sort_values(["product", "mill"], kind="stable", ignore_index=True)


def _rows(advice: Advice, mill: MillAdvice) -> Iterator[tuple]:
    strength = mill.expected.value, mill.expected.lower, mill.expected.upper
    for point in mill.set_points:
        lever = point.lever
        saved = (
            None if rate is None else 0 - point.move * rate for rate in (lever.cost, lever.co2)
        )
        where = advice.product, mill.mill, lever.column
        yield *where, point.now, point.advised, *strength, *saved, str(lever.basis)


def _values(table: pd.DataFrame, columns: list[str]) -> Iterator[tuple]:
    return table.reindex(columns=columns).itertuples(index=False, name=None)

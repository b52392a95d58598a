"""Whether the lab's strength tests read high or low, since when, and by how much."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from cemcast.causes.days import DailyMeans
from cemcast.causes.readings import CEMENT, REFERENCE, REPEAT, readings
from cemcast.causes.steps import Cause, Step, find_steps
from cemcast.learning.estimate import Estimate
from cemcast.records.columns import strength_ages
from cemcast.records.timeline import due_on
from cemcast.settings import Settings
from cemcast.wording import capital, day, listing

WINDOW = 210  # days of tests that are looked at
TOLD_FOR = 120  # days; an offset that has lasted longer is the lab's usual level
TOLD_AFTER = 28  # days from its end, in which samples that it misread are still curing
ODDS = 10  # to one, before the lab is named
LEAST = 0.025  # of the strength; sound labs differ by as much
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class LabOffset:
    """What the lab added to the tests made from `since` to `until`; negative if it read low.

    `percent` and `mpa` are at the plant's usual strength at the target age. With `by_casting`,
    the days are those on which the specimens were cast, as after a change of sand.
    """

    since: date
    until: date | None  # None while it lasts
    by_casting: bool
    percent: Estimate
    mpa: Estimate
    text: str
    evidence: str
    step: Step

    def added(self, records: pd.DataFrame, column: str) -> pd.Series:
        """The MPa that it added to each result in a strength column."""
        cast = due_on(records, 1) - pd.Timedelta(days=1)
        when = cast if self.by_casting else cast + pd.Timedelta(days=_age(column))
        during = when.between(pd.Timestamp(self.since), pd.Timestamp(self.until or when.max()))
        true = (records[column] - self.step.mpa) / (1 + self.step.share)
        return (records[column] - true).where(during, 0)

    def taken_out(self, records: pd.DataFrame) -> pd.DataFrame:
        """The records as a sound lab would have given them."""
        return records.assign(
            **{c: records[c] - self.added(records, c) for c in strength_ages(records)}
        )

    def at_worst(self, records: pd.DataFrame) -> pd.DataFrame:
        """A lab that reads high could hide weak cement. One that reads low only costs margin."""
        return self.taken_out(records) if self.mpa.value > 0 else records


def lab_offset(records: pd.DataFrame, as_of: date, settings: Settings) -> LabOffset | None:
    """The lab's latest offset that still matters on a day, or None if the lab is not suspected.

    Give it all products' records, with the reference cement and the repeats, and not screened.
    """
    current = [
        offset
        for offset in lab_offsets(records, as_of - timedelta(WINDOW), as_of, settings)
        if (as_of - (offset.until or offset.since)).days
        <= (TOLD_AFTER if offset.until else TOLD_FOR)
    ]
    return max(current, key=lambda offset: (offset.until or as_of, offset.since), default=None)


def lab_offsets(
    records: pd.DataFrame, first: date, last: date, settings: Settings
) -> list[LabOffset]:
    """Every offset that shows in the tests made from one day to another, as known on the latter."""
    tests = readings(records, first, last, settings)
    named = [step for step in clear_steps(tests, settings) if step.cause.is_lab]
    return [_offset(step, tests, last, settings) for step in named]


def clear_steps(tests: pd.DataFrame, settings: Settings, odds: float = ODDS) -> list[Step]:
    """The steps in some `readings` that are large enough to matter, and whose cause is clear."""
    if (tests["kind"] == REPEAT).all():
        return []
    steps = find_steps(DailyMeans.of(tests), _usual(tests, settings))
    return [step for step in steps if step.odds >= odds and abs(step.size) >= LEAST]


def date_of(day_number: int) -> date:
    return _EPOCH + timedelta(day_number)


def _age(column: str) -> int:
    return strength_ages([column])[column]


def _usual(tests: pd.DataFrame, settings: Settings) -> float:
    """The products' usual strength at the target age or, until there is one, the age nearest it."""
    made = tests[tests["kind"] == CEMENT] if (tests["kind"] == CEMENT).any() else tests
    distance = (made["age"] - settings.target_age).abs()
    return float(made.loc[distance == distance.min(), "usual"].mean())


def _offset(step: Step, tests: pd.DataFrame, as_of: date, settings: Settings) -> LabOffset:
    logs, by_casting = Estimate.normal(step.size, step.error), step.cause is Cause.MORTAR
    share = Estimate(*map(float, np.expm1([logs.value, logs.lower, logs.upper])))
    mpa = logs.times(_usual(tests, settings))
    since, until = date_of(step.first), None if step.last is None else date_of(step.last)
    span = f"from {day(since, as_of)} " + (f"to {day(until, as_of)}" if until else "on")
    least, most = sorted([abs(mpa.lower), abs(mpa.upper)])
    text = (
        f"The lab is suspected: strength tests {'cast' if by_casting else 'made'} {span} read "
        f"about {abs(share.value):.0%} {'lower' if step.size < 0 else 'higher'} than before, "
        f"or {abs(mpa.value):.1f} MPa at {settings.target_age} days ({least:.1f} to {most:.1f})."
    )
    evidence = _evidence(step, tests)
    return LabOffset(since, until, by_casting, share.times(100), mpa, text, evidence, step)


def _evidence(step: Step, tests: pd.DataFrame) -> str:
    """Which series moved with the step, by at least half as much."""
    wait = tests["age"] if step.cause.is_by_test_day else 0
    last = np.inf if step.last is None else step.last
    now, at_first = (
        (tests[cast] + wait).between(step.first, last) for cast in ("cast", "first_cast")
    )
    before = tests["cast"] + wait < step.first
    near = (tests["cast"] + wait - step.first).abs() <= 28

    def moved(rows: pd.Series) -> bool:
        after, earlier = (tests.loc[rows & part, "deviation"].mean() for part in (now, before))
        return bool((after - earlier) / step.size > 0.5)

    made = near & (tests["kind"] == CEMENT)
    ages = [
        f"{age:.0f}" for age in sorted(set(tests["age"])) if moved(made & (tests["age"] == age))
    ]
    products = [name for name in set(tests["product"]) if moved(made & (tests["product"] == name))]
    whose = f" of {len(products)} cements" if len(products) > 1 else ""
    seen = [f"the results{whose} at {listing(ages, 6)} days"] if ages else []
    if moved(tests["kind"] == REFERENCE):
        seen.append("the reference cement")
    across = tests.loc[(tests["kind"] == REPEAT) & now & ~at_first, "deviation"]
    if across.mean() / step.size > 0.5:
        seen.append("the repeats of earlier samples")
    way = "fell" if step.size < 0 else "rose"
    subject = capital(listing(seen)) if seen else "The results"
    if step.cause is Cause.MORTAR:
        return f"{subject} {way} from one day of casting, which points to the sand or the mixing."
    return (
        f"{subject} {way} from one day of testing, whenever the cement was made, which points to "
        "the press or the curing."
    )

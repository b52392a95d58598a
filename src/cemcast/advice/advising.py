"""One product's advice on a day: estimate where each mill stands, and choose its set points."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.advice.choosing import Choice
from cemcast.advice.estimating.level import Movement
from cemcast.advice.estimating.mills import Mill, Mills
from cemcast.advice.estimating.samples import MillSamples
from cemcast.advice.estimating.staleness import staleness
from cemcast.advice.estimating.trials import plan_trial
from cemcast.advice.levers import read_levers
from cemcast.advice.limits import rooms
from cemcast.advice.reasons import HOLD, Reasons
from cemcast.advice.result import Advice, Basis, Lever, MillAdvice
from cemcast.conformity.requirements import Requirements, requirements
from cemcast.forecast.readiness import DORMANT_AFTER, MIN_LABELLED
from cemcast.learning.cores import serial_algebra
from cemcast.records.labels import label
from cemcast.settings import Settings
from cemcast.wording import capital, day
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import EventKind

MOST_UNCONFIRMED = 2.0  # MPa of weakening that no result has borne out
CONFIRMING_AGE = 7
AHEAD = 2  # days, to the cement that today's move makes


@serial_algebra()
def advise(
    records: pd.DataFrame,
    product: str,
    as_of: date,
    settings: Settings,
    journal: Journal | None = None,
    *,
    safe_target: float | None = None,
    doubts: Mapping[str | None, str] | None = None,
    movement: Movement | None = None,
) -> Advice:
    """The set points that bring each running mill's cement to its target at the least cost.

    `doubts` forbid weakening, and give the reason by mill, or under None for all of them. A
    `movement` from an earlier day's advice saves learning it again. Without a `safe_target`, the
    product's floor and its limits at the target age stand in for it.
    """
    aims, doubts = settings.product(product), doubts or {}
    advice = Advice(product, as_of, aims.target)
    if not aims.levers:
        return replace(
            advice, needs=("Advice needs a lever, which is an input that the mill sets.",)
        )
    samples = MillSamples.of(records, product, as_of, settings)
    if obstacle := _obstacle(samples):
        return replace(advice, needs=(obstacle,))
    levers, positions, needs = read_levers(samples, product, settings, journal)
    if aims.target is None:
        needs.append("Advice needs a `target`, the mean strength to steer to.")
    if not levers:
        return replace(advice, needs=tuple(needs))

    mills = Mills(samples, levers, positions, movement).tried()
    needs += [_refuted(lever) for lever in mills.levers if lever.is_refuted]
    asked = requirements(product, settings)
    steerings = [
        _Steering(mill, asked, safe_target, aims.floor, doubts.get(name) or doubts.get(None, ""))
        for name in samples.running
        if (mill := Mill(mills, name, AHEAD, CONFIRMING_AGE)).points
    ]
    advised = [own.toward(aims.target) for own in steerings if aims.target is not None]
    planned = [_with_plan(lever, mills, steerings) for lever in mills.levers]
    found = tuple(planned), tuple(advised), tuple(needs), mills.levels.movement
    return Advice(product, as_of, aims.target, *found)


def tried_effects(
    records: pd.DataFrame, product: str, as_of: date, settings: Settings, journal: Journal
) -> dict[str, Mapping[int, float]]:
    """The MPa a unit at each age that the advice uses, for each lever whose trials show them."""
    if not any(event.kind is EventKind.TRIAL for event in journal.events_of(product)):
        return {}
    levers = advise(records, product, as_of, settings, journal).levers
    return {lever.column: lever.by_age for lever in levers if lever.basis is Basis.TRIAL}


def _obstacle(samples: MillSamples) -> str:
    if not len(samples.day):
        return "Advice needs recent samples from the mills, and there are none."
    if samples.results < MIN_LABELLED:
        return (
            f"Advice needs {MIN_LABELLED} {samples.target_age}-day results, and there are "
            f"{samples.results}."
        )
    last = date.fromordinal(samples.day[-1])
    is_dormant = samples.as_of - last > DORMANT_AFTER
    return f"There has been no sample since {day(last, samples.as_of)}." if is_dormant else ""


def _refuted(lever: Lever) -> str:
    return (
        f"{capital(label(lever.column))} is not steered, since its trials don't bear out that it "
        "works the way that was thought. Run another trial, undo one that went wrong, or enter "
        "what they show as its `effect`."
    )


def _with_plan(lever: Lever, mills: Mills, steerings: list[_Steering]) -> Lever:
    """The lever with a trial that the first mill which steers it has room for."""
    spans = (own.choice.spans.get(lever.column) for own in steerings)
    half = float(np.ptp(lever.range)) / 2
    span = next(filter(None, spans), (half, half))
    return replace(lever, plan=plan_trial(lever, mills.levels, *span))


@dataclass(frozen=True)
class _Steering:
    """One mill, and all that holds its moves back."""

    mill: Mill
    asked: Requirements
    safe_target: float | None
    floor: float | None
    given_doubt: str

    def toward(self, target: float) -> MillAdvice:
        mill, choice, standing = self.mill, self.choice, self.mill.standing
        # A trial is left alone, unless its cement is too weak or breaks a limit.
        aim = max(standing, self.least) if mill.trial_until else target
        is_off = abs(aim - standing) >= HOLD or choice.breach >= HOLD
        points = choice.best(aim - standing) if is_off else mill.points
        reason = Reasons(mill, choice, points, target, self.least, self.doubt).text
        ranges = mill.expected(mill.points), mill.expected(points)
        return MillAdvice(mill.name, points, *ranges, reason, tuple(choice.rooms))

    @cached_property
    def choice(self) -> Choice:
        mill = self.mill
        limits = rooms(self.asked, mill, has_safe_target=self.safe_target is not None)
        may_weaken = not (self.doubt or mill.trial_until)
        allowed = max(MOST_UNCONFIRMED - mill.weakened, 0) if may_weaken else 0
        return Choice(mill.points, limits, mill.starts, allowed, max(mill.standing - self.least, 0))

    @cached_property
    def doubt(self) -> str:
        return self.given_doubt or staleness(self.mill.samples, self.mill.name)

    @property
    def least(self) -> float:
        """The mean strength below which no move goes."""
        return max(-np.inf if mpa is None else mpa for mpa in (self.safe_target, self.floor))

"""Advice in the plant's words: the line for a mill, what is given away, and each lever's effect."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from cemcast.advice.given_away import WORTH_CLOSING, GivenAway, Saving, is_kwh_assumed
from cemcast.advice.guidance import Guidance
from cemcast.advice.result import Basis, Lever, MillAdvice, SetPoint
from cemcast.advice.safe_target import SafeTarget
from cemcast.conformity.requirements import Limit
from cemcast.learning.estimate import Estimate
from cemcast.plant.concerns.samples import mill_name
from cemcast.records.columns import strength_age
from cemcast.records.labels import label, unit, with_unit
from cemcast.wording import capital, chance, count, day, listing, signed

_BASES = {
    Basis.ASSUMED: "This is assumed, and has not been tested on this plant.",
    Basis.PLANT: "This is the plant's own figure, and its range is assumed.",
    Basis.TRIAL: "This rests on the plant's trials.",
}


def mill_line(mill: MillAdvice) -> str:
    """As in "Mill 2: lower Blaine from 430 to 420. Expected 57.9 MPa (55.2–60.6)." """
    name = capital(mill_name(mill.mill))
    text = f"{name}: {instruction(mill)}" if name else capital(instruction(mill))
    return f"{text}. {outlook(mill)}"


def instruction(mill: MillAdvice) -> str:
    if mill.is_hold:
        points = [f"{lever_name(p.lever.column)} at {p.now:g}" for p in mill.set_points]
        return f"hold {listing(points, len(points))}" if points else "hold"
    return ", and ".join(_move(point) for point in mill.set_points if point.move)


def outlook(mill: MillAdvice) -> str:
    """The strength to expect, and why the advice goes no further."""
    mpa = mill.expected
    return f"Expected {mpa.value:.1f} MPa ({mpa.lower:.1f}–{mpa.upper:.1f}). {mill.reason}".strip()


def lever_name(column: str) -> str:
    return label(column).removesuffix(" fineness")


def margin_sentences(guidance: Guidance, tonnes: float | None) -> Iterator[str]:
    """The safe target, what lies above it, and what closing that gap would save."""
    safe, away = guidance.safe, guidance.given_away
    if safe.mpa is None:
        yield from [f"There is no safe target. {safe.reason}"] if safe.reason else ()
        return
    yield f"The safe target is {safe.mpa:.1f} MPa, {_set_by(safe)}. {safe.reason}".strip()
    if away:
        yield from _gap(away)
    if away and away.saving:
        yield from _saving(away, away.saving, tonnes)
    elif away and away.mpa.value - away.closed >= WORTH_CLOSING and guidance.advice.mills:
        yield "The levers' ranges and the cement's limits leave no room to close that gap."
    if (target := guidance.advice.target) is not None and target < safe.mpa:
        yield f"The target of {target:g} MPa is below the safe target."


def lever_sentences(lever: Lever, age: int, today: date) -> Iterator[str]:
    """What a step does and what that rests on, the trials so far, and the one that is due."""
    step = with_unit(f"{lever.step:g}", lever.column).replace(
        "%", " percentage point" + "s" * (lever.step != 1)
    )
    yield (
        f"{capital(lever_name(lever.column))}: {step} more changes the {age}-day strength by "
        f"{_mpa(lever.effect.times(lever.step))}. {_BASES[lever.basis]}"
    )
    for trial in lever.trials:
        where = f" on {mill_name(trial.mill)}" if trial.mill else ""
        name = f"The trial of {day(trial.start, today)} to {day(trial.end, today)}{where}"
        if trial.effect:
            found = _mpa(trial.effect.times(lever.step))
            yield f"{name} by itself shows {found}, from {count(trial.results, 'result')}."
        else:
            yield f"{name} has no finding. {trial.remark}"
    if plan := lever.plan:
        move = f"{abs(plan.move):g} {unit(lever.column).replace('%', 'points')}".strip()
        again = f", {plan.times} times with as long a pause between" if plan.times > 1 else ""
        yield (
            f"A trial would halve the doubt: run one mill {move} "
            f"{'higher' if plan.move > 0 else 'lower'} for {count(plan.days, 'day')}{again}."
        )
    elif lever.basis is not Basis.TRIAL:
        yield "No trial of a few months within its range would halve the doubt."


def rough(amount: float) -> str:
    """Two significant digits, which is all that such an amount has.

    >>> rough(12345.6), rough(0.04567), rough(-3.21), rough(0)
    ('12,000', '0.046', '−3.2', '0')
    """
    digits = 1 - int(np.floor(np.log10(abs(amount)))) if abs(amount) > 1e-9 else 0
    return f"{round(amount, digits):z,.{max(digits, 0)}f}".replace("-", "−")


def _move(point: SetPoint) -> str:
    way, name = "raise" if point.move > 0 else "lower", lever_name(point.lever.column)
    return f"{way} {name} from {point.now:g} to {point.advised:g}"


def _mpa(effect: Estimate) -> str:
    return f"{signed(effect.value, 2)} MPa ({signed(effect.lower, 2)} to {signed(effect.upper, 2)})"


def _set_by(safe: SafeTarget) -> str:
    return f"set by {_limit(safe.limit)}" if safe.limit else "which is the plant's floor"


def _limit(limit: Limit) -> str:
    what = "single results" if limit.single else "the characteristic strength"
    age = count(strength_age(limit.column) or 0, "day")
    return f"the limit of {limit.value:g} MPa on {what} at {age}"


def _gap(away: GivenAway) -> Iterator[str]:
    gap, mean = away.mpa, f"The last {count(away.results, 'result')} average {away.mean:.1f} MPa"
    if gap.value >= 0.05:
        span = f"{max(gap.lower, 0):.1f}–{gap.upper:.1f}"
        yield f"{mean}, so {gap.value:.1f} MPa ({span}) is given away."
    else:
        yield f"{mean}, so nothing is given away."
    if away.closed:
        yield f"The mills have since been set {away.closed:.1f} MPa weaker."
    if gap.value < away.closed and not np.isnan(away.risk):
        yield f"At that mean, the chance that a year fails a strength limit is {chance(away.risk)}."


def _saving(away: GivenAway, saving: Saving, tonnes: float | None) -> Iterator[str]:
    left = away.mpa.value - away.closed
    is_partial = left - saving.mpa >= 2 * WORTH_CLOSING
    if is_partial:
        yield f"Within their ranges and the limits, the levers can close {saving.mpa:.1f} MPa."
    amounts = {
        "t of clinker": saving.clinker,
        "kWh": saving.kwh,
        "in money": saving.money,
        "t of CO2": saving.co2 and saving.co2.times(0.001),
    }
    known = {name: own.times(tonnes or 1000) for name, own in amounts.items() if own}
    saved = [_amount(own, name) for name, own in known.items() if own.value > 0]
    spent = [
        _amount(Estimate(-own.value, -own.upper, -own.lower), name)
        for name, own in known.items()
        if own.value < 0
    ]
    if saved or spent:
        outcomes = [f"save {listing(saved)}"] if saved else []
        outcomes += [f"take a further {listing(spent)}"] if spent else []
        scale = "In a year" if tonnes else "For each 1,000 t of cement"
        closing = "closing that much" if is_partial else "closing the gap"
        yield f"{scale}, {closing} would {', and '.join(outcomes)}."
    if not np.isnan(away.risk):
        risks = f"from {chance(away.risk)} to {chance(away.risk_after)}"
        yield f"The chance that a year fails a strength limit would go {risks}."
    assumed = [
        f"the effect of {lever_name(x.column)}" for x in saving.levers if x.basis is Basis.ASSUMED
    ]
    if assumed := assumed + ["the grinding energy"] * any(map(is_kwh_assumed, saving.levers)):
        yield capital(f"{listing(assumed)} {'is' if len(assumed) == 1 else 'are'} assumed.")
    lacking = [] if tonnes else ["tonnes_per_year"]
    lacking += [
        f"each lever's {x}"
        for x in ("cost", "co2")
        if any(getattr(y, x) is None for y in saving.levers)
    ]
    if lacking:
        yield f"For the whole saving, enter {listing(lacking)} in cemcast.toml."


def _amount(amount: Estimate, name: str) -> str:
    return f"{rough(amount.value)} {name} ({rough(amount.lower)} to {rough(amount.upper)})"

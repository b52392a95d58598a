"""The safe target, what is given away and what that costs, in sentences."""

from collections.abc import Iterator

import numpy as np

from cemcast.advice.given_away import WORTH_CLOSING, GivenAway, Saving, is_kwh_assumed
from cemcast.advice.guidance import Guidance
from cemcast.advice.result import Basis
from cemcast.advice.safe_target import SafeTarget
from cemcast.conformity.requirements import Limit
from cemcast.learning.estimate import Estimate
from cemcast.records.columns import strength_age
from cemcast.reports.advice import lever_name
from cemcast.wording import capital, chance, count, listing


def margin_sentences(guidance: Guidance) -> Iterator[str]:
    """The safe target, and what lies above it."""
    safe, target = guidance.safe, guidance.advice.target
    if safe.mpa is None:
        yield from [f"There is no safe target. {safe.reason}"] if safe.reason else ()
        return
    yield f"The safe target is {safe.mpa:.1f} MPa, {_set_by(safe)}. {safe.reason}".strip()
    if guidance.given_away:
        yield from _gap(guidance.given_away)
    if target is not None and target < safe.mpa:
        yield f"The target of {target:g} MPa is below the safe target."


def saving_sentences(guidance: Guidance, tonnes: float | None) -> Iterator[str]:
    """What closing the gap to the safe target would save, and what it would risk."""
    away = guidance.given_away
    if away and away.saving:
        yield from _saving(away, away.saving, tonnes)
    elif away and away.mpa.value - away.closed >= WORTH_CLOSING and guidance.advice.mills:
        yield "The levers' ranges and the cement's limits leave no room to close that gap."


def amounts_saved(saving: Saving, tonnes: float | None) -> dict[str, Estimate]:
    """By the words that follow each, for a year's tonnes or else for 1,000."""
    amounts = {
        "t of clinker": saving.clinker,
        "kWh": saving.kwh,
        "in money": saving.money,
        "t of CO2": saving.co2 and saving.co2.times(0.001),
    }
    return {name: own.times(tonnes or 1000) for name, own in amounts.items() if own}


def rough(amount: float) -> str:
    """Two significant digits, which is all that such an amount has.

    >>> rough(12345.6), rough(0.04567), rough(-3.21), rough(0)
    ('12,000', '0.046', '−3.2', '0')
    """
    digits = 1 - int(np.floor(np.log10(abs(amount)))) if abs(amount) > 1e-9 else 0
    return f"{round(amount, digits):z,.{max(digits, 0)}f}".replace("-", "−")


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
    known = amounts_saved(saving, tonnes)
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
        before, after = chance(away.risk), chance(away.risk_after)
        risks = f"stay at {before}" if before == after else f"go from {before} to {after}"
        yield f"The chance that a year fails a strength limit would {risks}."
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
    """One that a lever's range caps may have no range of its own."""
    least, most = rough(amount.lower), rough(amount.upper)
    return f"{rough(amount.value)} {name}" + f" ({least} to {most})" * (least != most)

"""Advice in the plant's words: the line for a mill, and each lever's effect."""

from collections.abc import Iterator
from datetime import date, timedelta

from cemcast.advice.result import Basis, Lever, MillAdvice, SetPoint
from cemcast.learning.estimate import Estimate
from cemcast.records.labels import label, unit, with_unit
from cemcast.wording import capital, count, day, listing, mill_name, signed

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


def lever_sentences(lever: Lever, age: int, today: date) -> Iterator[str]:
    """What a step does and what that rests on, the trials so far, and the one that is due."""
    size = _telling_move(lever)
    step = with_unit(f"{size:g}", lever.column).replace(
        "%", " percentage point" + "s" * (size != 1)
    )
    yield (
        f"{capital(lever_name(lever.column))}: {step} more changes the {age}-day strength by "
        f"{_mpa(lever.effect.times(size))}. {_BASES[lever.basis]}"
    )
    for trial in lever.trials:
        where = f" on {mill_name(trial.mill)}" if trial.mill else ""
        name = f"The trial of {day(trial.start, today)} to {day(trial.end, today)}{where}"
        if trial.effect:
            found = _mpa(trial.effect.times(size))
            yield f"{name} by itself shows {found}, from {count(trial.results, 'result')}."
        else:
            yield f"{name} has no finding. {trial.remark}"
    if any(trial.end + timedelta(days=age) >= today for trial in lever.trials):
        return  # its results will tell whether another is needed
    if plan := lever.plan:
        move = f"{abs(plan.move):g} {unit(lever.column).replace('%', 'points')}".strip()
        again = f", {plan.times} times with as long a pause between" if plan.times > 1 else ""
        yield (
            f"A trial would halve the doubt: run one mill {move} "
            f"{'higher' if plan.move > 0 else 'lower'} for {count(plan.days, 'day')}{again}."
        )
    elif lever.basis is not Basis.TRIAL:
        yield "No trial of a few months within its range and the limits would halve the doubt."


def _telling_move(lever: Lever) -> float:
    """A day's step, unless that is wider than the range or too small to show in two decimals."""
    size, width = lever.step, lever.range[1] - lever.range[0]
    while size < width and size * max(-lever.effect.lower, lever.effect.upper) < 0.05:
        size *= 10
    return min(size, width)


def _move(point: SetPoint) -> str:
    way, name = "raise" if point.move > 0 else "lower", lever_name(point.lever.column)
    return f"{way} {name} from {point.now:g} to {point.advised:g}"


def _mpa(effect: Estimate) -> str:
    return f"{signed(effect.value, 2)} MPa ({signed(effect.lower, 2)} to {signed(effect.upper, 2)})"

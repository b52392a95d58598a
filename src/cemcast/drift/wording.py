"""What an alert says, in the lab's words."""

from collections.abc import Sequence

from cemcast.drift.checks.feed import unit_factor
from cemcast.drift.episodes import Check
from cemcast.drift.signals import Detection
from cemcast.drift.statistics import range_misses, slide
from cemcast.records.labels import label, with_unit
from cemcast.wording import capital, listing


def describe(detections: Sequence[Detection], target: str) -> str:
    """One alert's text: the first detection in full, then what moved with it."""
    first, *rest = detections
    if first.check == Check.STOPPED:
        return _stopped(detections)
    if first.check == Check.UNIT:
        return " ".join(map(_rescaled, detections)) + " Check the unit in the export."
    if first.check == Check.STRENGTH:
        return " ".join(_strength(detection, target) for detection in detections)
    others = [f"{label(d.column)} {_levels(d)}" for d in rest]
    return _input(first) + (f" With it: {listing(others)}." if others else "")


def _input(detection: Detection) -> str:
    name, rose = capital(label(detection.column)), detection.direction > 0
    if detection.statistic is slide:
        return (
            f"{name} has moved {'up' if rose else 'down'} {_levels(detection)}, "
            f"{'above' if rose else 'below'} the range that the model learned from."
        )
    when = f"{'since' if detection.move.gradual else 'around'} {detection.move.since}"
    return f"{name} {'rose' if rose else 'fell'} {_levels(detection)} {when}."


def _strength(detection: Detection, target: str) -> str:
    move, name = detection.move, label(detection.column)
    if detection.statistic is range_misses:
        return (
            f"{move.after:.0%} of the {name} results of samples since {move.since} fell outside "
            f"their forecast ranges, where {move.before:.0%} should."
        )
    side = "above" if detection.direction > 0 else "below"
    gap = f"{abs(move.after - move.before):.1f} MPa {side}"
    if detection.column == target:
        return f"The {name} has averaged {gap} its forecasts for samples since {move.since}."
    when = f"for samples since {move.since}"
    if detection.statistic is slide:
        when = "and outside the range that the model learned from"
    return f"The {name} is {gap} what chemistry and fineness predict, {when}."


def _stopped(detections: Sequence[Detection]) -> str:
    first, move = detections[0], detections[0].move
    tests = listing([label(detection.column) for detection in detections])
    mill = ""
    if first.mill is not None and all(d.mill == first.mill for d in detections):
        mill = f' from mill "{first.mill}"'
    return (
        f"No result for {tests} has come for samples{mill} since {move.since}, though "
        f"{move.before:.0%} of sampling days had one before. The test has stopped, its column has "
        "a new name, or its values are being set aside as impossible."
    )


def _rescaled(detection: Detection) -> str:
    move, column = detection.move, detection.column
    return (
        f"{capital(label(column))} has read about {unit_factor(move)} times too "
        f"{'high' if detection.direction > 0 else 'low'} since {move.since}: "
        f"{move.after:.4g} where {with_unit(f'{move.before:.4g}', column)} is usual."
    )


def _levels(detection: Detection) -> str:
    move, column = detection.move, detection.column
    digits = decimals(move.before, move.after)
    return f"from {move.before:.{digits}f} to {with_unit(f'{move.after:.{digits}f}', column)}"


def decimals(before: float, after: float) -> int:
    """The decimals needed to show two digits of the change."""
    return next((n for n in range(4) if abs(after - before) * 10**n >= 10), 4)

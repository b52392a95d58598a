"""What an alert says, in the lab's words."""

from collections.abc import Sequence

from cemcast.drift.episodes import Check
from cemcast.drift.feed import unit_factor
from cemcast.drift.signals import Finding, Move
from cemcast.drift.statistics import Statistic
from cemcast.records.labels import label, unit

LAB_NOTE = (
    "Every product moved on the same test dates, so the lab, not the cement, may have changed. "
    "A reference sample will tell that from a change in the clinker that they share."
)

_MAX_NAMED = 4


def describe(findings: Sequence[Finding], target: str) -> str:
    """One alert's text: the first finding in full, then what moved with it."""
    first, *rest = findings
    if first.signal.check == Check.STOPPED:
        return _stopped(findings)
    if first.signal.check == Check.UNIT:
        return " ".join(map(_rescaled, findings)) + " Check the unit in the export."
    if first.signal.check == Check.STRENGTH:
        return " ".join(_strength(finding, target) for finding in findings)
    others = [f"{label(f.signal.column)} {_levels(f)}" for f in rest]
    return _input(first) + (f" With it: {_listed(others)}." if others else "")


def _input(finding: Finding) -> str:
    name, rose = _capital(label(finding.signal.column)), finding.direction > 0
    if finding.signal.statistic == Statistic.SLIDE:
        return (
            f"{name} has moved {'up' if rose else 'down'} {_levels(finding)}, "
            f"{'above' if rose else 'below'} the range that the model learned from."
        )
    when = f"{'since' if finding.gradual else 'around'} {finding.move.since}"
    return f"{name} {'rose' if rose else 'fell'} {_levels(finding)} {when}."


def _strength(finding: Finding, target: str) -> str:
    move, name = finding.move, label(finding.signal.column)
    if finding.signal.statistic == Statistic.MISSES:
        return (
            f"{move.after:.0%} of the {name} results of samples since {move.since} fell outside "
            f"their forecast ranges, where {move.before:.0%} should."
        )
    gap = f"{abs(move.after - move.before):.1f} MPa {'above' if finding.direction > 0 else 'below'}"
    if finding.signal.column == target:
        return f"The {name} is {gap} its forecasts for samples since {move.since}."
    when = f"for samples since {move.since}"
    if finding.signal.statistic == Statistic.SLIDE:
        when = "and outside the range that the model learned from"
    return f"The {name} is {gap} what chemistry and fineness predict, {when}."


def _stopped(findings: Sequence[Finding]) -> str:
    signal, move = findings[0].signal, findings[0].move
    tests = _listed([label(finding.signal.column) for finding in findings])
    mill = ""
    if signal.mill is not None and all(f.signal.mill == signal.mill for f in findings):
        mill = f' from mill "{signal.mill}"'
    return (
        f"No result for {tests} has come for samples{mill} since {move.since}, though "
        f"{move.before:.0%} of sampling days had one before. The test has stopped, its column has "
        "a new name, or its values are being set aside as impossible."
    )


def _rescaled(finding: Finding) -> str:
    move = finding.move
    return (
        f"{_capital(label(finding.signal.column))} has read about {unit_factor(move)} times too "
        f"{'high' if finding.direction > 0 else 'low'} since {move.since}: {move.after:.4g} where "
        f"{_with_unit(f'{move.before:.4g}', finding)} is usual."
    )


def _levels(finding: Finding) -> str:
    move = finding.move
    digits = _decimals(move)
    return f"from {move.before:.{digits}f} to {_with_unit(f'{move.after:.{digits}f}', finding)}"


def _decimals(move: Move) -> int:
    """Enough to show two digits of the change."""
    return next((n for n in range(4) if abs(move.after - move.before) * 10**n >= 10), 4)


def _with_unit(number: str, finding: Finding) -> str:
    symbol = unit(finding.signal.column)
    return f"{number}{symbol}" if symbol in ("", "%") else f"{number} {symbol}"


def _listed(items: Sequence[str]) -> str:
    if len(items) > _MAX_NAMED + 1:
        items = [*items[:_MAX_NAMED], f"{len(items) - _MAX_NAMED} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]

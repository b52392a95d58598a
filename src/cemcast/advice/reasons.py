"""Why a mill's advice is not simply what its target asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cemcast.advice.choosing import Choice
from cemcast.advice.estimating.mills import Mill
from cemcast.advice.result import SetPoint
from cemcast.records.labels import label
from cemcast.wording import capital, day, listing

HOLD = 0.3  # MPa from the target, within which nothing is moved


@dataclass(frozen=True)
class Reasons:
    """`points` were chosen by `choice`, and `least` is the safe target."""

    mill: Mill
    choice: Choice
    points: Sequence[SetPoint]
    target: float
    least: float
    doubt: str

    @property
    def text(self) -> str:
        """It is blank where the target is reached, or where only a day's step is too short."""
        return " ".join(filter(None, [self._held_back() or self._limited(), *self._breaches()]))

    @property
    def _gains(self) -> list[float]:
        return [point.move * point.lever.effect.value for point in self.points]

    @property
    def _gap(self) -> float:
        """The MPa that are still wanted after the moves."""
        return self.target - self.mill.standing - sum(self._gains)

    def _held_back(self) -> str:
        """By a trial, or by the care that weakening needs."""
        mill, choice = self.mill, self.choice
        if mill.trial_until:
            return f"A trial runs until {day(mill.trial_until, mill.samples.as_of)}."
        if self._gap > -HOLD or choice.overstepped(mill.points, HOLD):
            return ""
        if self.doubt:
            return f"No move toward weaker cement is advised, since {self.doubt.rstrip('.')}."
        if mill.standing + sum(self._gains) < self.least - 0.05:
            return f"That is below the safe target of {self.least:.1f} MPa already."
        if choice.most_loss + sum(self._gains) < HOLD:
            return f"Weaker cement would be below the safe target of {self.least:.1f} MPa."
        if choice.most_weakening + sum(min(gain, 0) for gain in self._gains) < HOLD:
            age = mill.confirming_age
            return f"A further move waits for {age}-day results to confirm the last ones."
        return ""

    def _limited(self) -> str:
        """By a limit, a range or the day's step."""
        choice, points = self.choice, self.points
        if choice.overstepped(points, HOLD):
            return ""
        if any(self._gains) and (mended := choice.overstepped(choice.points, 0)):
            return f"It keeps to {listing(mended)}."
        if abs(self._gap) < HOLD:
            return ""
        if all(map(self._is_at_end, points)):
            ends = [label(point.lever.column) for point in points if not _is_outside(point)]
            are = "is at the end of its" if len(ends) == 1 else "are at the ends of their"
            return capital(f"{listing(ends)} {are} range.") if ends else ""
        if names := choice.binding(points):
            return f"It goes no further, to keep to {listing(names)}."
        has_moved = any(self.mill.starts[point.lever.column] != point.now for point in points)
        return "Today's step has been taken." if has_moved and not any(self._gains) else ""

    def _breaches(self) -> Iterator[str]:
        """What today's moves can't put right, or what they are made for."""
        if names := self.choice.overstepped(self.points, HOLD):
            yield f"The cement is too close to {listing(names)}, or beyond."
        for point in filter(_is_outside, self.points):
            low, high = point.lever.range
            yield f"{capital(label(point.lever.column))} is outside its range, {low:g} to {high:g}."

    def _is_at_end(self, point: SetPoint) -> bool:
        low, high = point.lever.range
        is_rising = self._gap * point.lever.effect.value > 0
        left = high - point.advised if is_rising else point.advised - low
        return left < point.lever.resolution / 2


def _is_outside(point: SetPoint) -> bool:
    """By more than the samples' scatter would put a lever that is set to the end of its range."""
    (low, high), leeway = point.lever.range, point.lever.resolution
    return not low - leeway <= point.now <= high + leeway

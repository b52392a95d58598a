"""A figure with its range."""

from dataclasses import dataclass

TAIL = 0.05  # of the doubt lies beyond each end, so that a range holds the truth nine times in ten
Z = 1.645  # standard errors, which leave that tail


@dataclass(frozen=True)
class Estimate:
    """A figure and its 90% range. The ends are NaN if the data can't give one."""

    value: float
    lower: float
    upper: float

    @classmethod
    def normal(cls, value: float, error: float) -> Estimate:
        """From a standard error."""
        return cls(float(value), float(value - Z * error), float(value + Z * error))

    @property
    def excludes_zero(self) -> bool:
        return self.lower > 0 or self.upper < 0

    def about(self, value: float) -> Estimate:
        """Another figure with the same doubt."""
        return Estimate(
            float(value), self.lower - self.value + value, self.upper - self.value + value
        )

    def times(self, factor: float) -> Estimate:
        """The same in another unit, by a positive factor."""
        return Estimate(self.value * factor, self.lower * factor, self.upper * factor)

"""The tests pooled by day of casting and age."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cemcast.causes.readings import REFERENCE

MOST_DAYS = 400  # a longer span is pooled by several days at a time


@dataclass(frozen=True)
class DailyMeans:
    """A row for each series, age and day of casting. The repeats come last.

    All products are one series, since a lab's fault moves them alike. Each reference is its own.
    """

    kind: np.ndarray
    series: np.ndarray  # numbers, one for each age too
    age: np.ndarray
    cast: np.ndarray
    first_cast: np.ndarray
    deviation: np.ndarray
    variance: np.ndarray  # from the scatter of single tests
    per_mpa: np.ndarray  # the share of the strength that 1 MPa is
    width: int  # days that are pooled

    @classmethod
    def of(cls, readings: pd.DataFrame) -> DailyMeans:
        width = int(np.ptp(readings["cast"].to_numpy()) // MOST_DAYS) + 1
        weight = 1 / readings["variance"]
        table = readings[["kind", "age"]].assign(
            name=readings["product"].where(readings["kind"] == REFERENCE, ""),
            **{day: readings[day] // width * width for day in ("cast", "first_cast")},
            weight=weight,
            deviation=weight * readings["deviation"],
            per_mpa=weight / readings["usual"],
        )
        sums = table.groupby(["kind", "name", "age", "cast", "first_cast"], as_index=False).sum()
        weights = sums["weight"].to_numpy()
        return cls(
            kind=sums["kind"].to_numpy(str),
            series=sums.groupby(["kind", "name", "age"]).ngroup().to_numpy(),
            **{column: sums[column].to_numpy(int) for column in ("age", "cast", "first_cast")},
            deviation=sums["deviation"].to_numpy() / weights,
            variance=1 / weights,
            per_mpa=sums["per_mpa"].to_numpy() / weights,
            width=width,
        )

    @property
    def tested(self) -> np.ndarray:
        return self.cast + self.age

"""How much a cement's strength varies, and how much of that is the test's own, after ASTM C917."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cemcast.records.columns import KEY, ORDER

MOVING = 5  # results in the moving average


@dataclass(frozen=True)
class Uniformity:
    """One age's `results` in the order of sampling, and the `pairs` of a sample and its repeat.

    `results` has the sample's key, `value` and `moving`; `pairs` the key, `value` and `repeat`.
    """

    results: pd.DataFrame
    pairs: pd.DataFrame

    @property
    def mean(self) -> float:
        return float(self.results["value"].mean())

    @property
    def deviation(self) -> float:
        """St, the total standard deviation."""
        return float(self.results["value"].std())

    @property
    def testing_error(self) -> float:
        """Se = √(Σd² / 2k), over k pairs with differences d."""
        return float(np.sqrt(((self.pairs["repeat"] - self.pairs["value"]) ** 2).mean() / 2))

    @property
    def corrected_deviation(self) -> float:
        """√(St² − Se²); blank without repeats, or where they scatter more than the results."""
        rest = self.deviation**2 - self.testing_error**2
        return float(np.sqrt(rest)) if rest >= 0 else np.nan


def uniformity(samples: pd.DataFrame, pairs: pd.DataFrame, column: str) -> Uniformity:
    """A strength's uniformity over these samples, with the pairs that `repeated` gave for it."""
    values = samples.reindex(columns=[*KEY, column]).rename(columns={column: "value"})
    results = values.dropna(subset="value").sort_values(ORDER, ignore_index=True)
    return Uniformity(results.assign(moving=results["value"].rolling(MOVING).mean()), pairs)


def repeated(records: pd.DataFrame, repeats: pd.Series, column: str) -> pd.DataFrame:
    """For each pair that `pair_repeats` found: the sample's key and `value`, and the `repeat`."""
    paired = repeats.dropna().astype(int)
    values = records.reindex(columns=[column])[column]
    both = {"value": values[paired].to_numpy(), "repeat": values[paired.index].to_numpy()}
    return records.loc[paired, KEY].assign(**both).dropna().sort_values(ORDER, ignore_index=True)

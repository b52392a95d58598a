"""Checks on an estimated effect: a placebo, variants of the table, and the overlap of doses."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from cemcast.studies.effect.dosing import Dosing

TRIMMED = 0.05  # of the rows, at each end of the dose
EXTREME = 0.01  # at each end of every other column


def placebo(dosing: Dosing, seed: int) -> Dosing:
    """Shuffle the doses among the mixes, so that their true effect is zero."""
    units = dosing.mixes if dosing.dosed_by_mix else np.arange(len(dosing.dose))
    _, first, back = np.unique(units, return_index=True, return_inverse=True)
    return replace(dosing, dose=np.random.default_rng(seed).permutation(dosing.dose[first])[back])


def variants(dosing: Dosing) -> Iterator[tuple[str, Dosing]]:
    """Give named copies of the rows: without extreme doses, without outliers, and clipped.

    A copy is skipped if it is the same as the table, or if half of the rows or more would go.
    """
    low, high = np.quantile(dosing.dose, [TRIMMED, 1 - TRIMMED])
    amounts = dosing.others.loc[:, dosing.others.nunique() > 2]
    ends = [amounts.quantile(share, interpolation="nearest") for share in (EXTREME, 1 - EXTREME)]
    clipped = amounts.clip(*ends, axis=1) if amounts.shape[1] else amounts
    usual = (clipped == amounts).all(axis=1).to_numpy()
    subsets = {
        f"without the lowest and highest {TRIMMED:.0%} of doses": (
            (dosing.dose >= low) & (dosing.dose <= high)
        ),
        f"without any column's lowest and highest {EXTREME:.0%}": usual,
    }
    for name, rows in subsets.items():
        part = dosing.take(np.flatnonzero(rows))
        if 0.5 < rows.mean() < 1 and np.ptp(part.dose) and np.ptp(part.outcome):
            yield name, part
    if not usual.all():
        others = dosing.others.assign(**dict(clipped.items()))
        yield f"with every column clipped at {EXTREME:.0%}", replace(dosing, others=others)


def overlap(dosing: Dosing, effects: np.ndarray) -> pd.DataFrame:
    """Describe each fifth of the doses: its mean effect, and the other columns' means and ranges.

    Equal doses stay in one group, so a dose with few levels has fewer than five.
    """
    edges = np.unique(np.quantile(dosing.dose, [0.2, 0.4, 0.6, 0.8]))
    fifth = np.unique(np.searchsorted(edges, dosing.dose), return_inverse=True)[1] + 1
    head = pd.DataFrame({"dose": dosing.dose, "effect": effects}).groupby(fifth)
    table = head.agg(
        rows=("dose", "size"),
        dose_from=("dose", "min"),
        dose_to=("dose", "max"),
        effect=("effect", "mean"),
    )
    spread = {
        f"{column} {statistic}": values.groupby(fifth).agg(statistic)
        for column, values in dosing.others.items()
        for statistic in ("mean", "min", "max")
    }
    return pd.concat([table, pd.DataFrame(spread)], axis=1).reset_index(names="quintile")

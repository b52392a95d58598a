"""Whether a product has enough history for a model."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import pandas as pd

from cemcast.records.repeats import pair_repeats
from cemcast.records.timeline import known_on
from cemcast.settings import Settings

MIN_LABELLED = 30
DORMANT_AFTER = timedelta(days=90)


@dataclass(frozen=True)
class Readiness:
    """A product's state, its samples, those with a result, and the results that a model needs."""

    state: Literal["collecting", "active", "dormant"]
    samples: int
    labelled: int
    needed: int


def readiness(records: pd.DataFrame, product: str, as_of: date, settings: Settings) -> Readiness:
    """A product is collecting below 30 results, and dormant after 90 days without a sample."""
    days = records["sampled_at"][records["product"] == product]
    days = days[days <= pd.Timestamp(as_of)]
    results = int(labelled(records, product, as_of, settings).sum())
    if results < MIN_LABELLED:
        return Readiness("collecting", len(days), results, MIN_LABELLED)
    dormant = as_of - days.max().date() > DORMANT_AFTER
    return Readiness("dormant" if dormant else "active", len(days), results, MIN_LABELLED)


def labelled(records: pd.DataFrame, product: str, as_of: date, settings: Settings) -> pd.Series:
    """Which of the records are this product's samples, and had their result by a day."""
    if settings.target not in records:
        return pd.Series(False, index=records.index)
    known = known_on(records, settings.target, settings.delays) <= pd.Timestamp(as_of)
    own = records["product"] == product
    return known & own & ~records.index.isin(pair_repeats(records[own]).index)

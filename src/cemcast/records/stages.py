"""The ages at which a product's samples are forecast."""

import pandas as pd

from cemcast.records.columns import strength_ages
from cemcast.records.timeline import due_on
from cemcast.settings import Settings

MIN_SHARE = 0.25


def stages_of(records: pd.DataFrame, product: str, settings: Settings) -> tuple[int, ...]:
    """The configured stages, or else day 0 and each early age that a quarter of samples have."""
    if configured := settings.product(product).stages or settings.stages:
        return tuple(sorted(set(configured)))
    own = records[records["product"] == product]
    stages = [0]
    for column, age in strength_ages(own).items():
        if age < settings.target_age:
            tested = own[column].notna()
            old_enough = tested | (due_on(own, age) <= own["sampled_at"].max())
            if tested.any() and tested[old_enough].mean() >= MIN_SHARE:
                stages.append(age)
    return tuple(sorted(stages))

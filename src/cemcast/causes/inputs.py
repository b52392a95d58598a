"""The inputs that can cause a change in strength, by the kind of cause that each stands for."""

import pandas as pd

from cemcast.records.columns import strength_age
from cemcast.records.prefixes import split_prefix
from cemcast.records.quantities import quantity_of

FINENESS, CHEMISTRY, MILL = "fineness", "chemistry", "mill"
MOST_MILLS = 12

_SIZES = ("blaine", "residue_", "d10", "d50", "d90", "rr_")
_OF_THE_MILL = ("mill_temperature", "grinding_aid")
# These follow from fineness and chemistry as strength does, and would take their credit.
_NO_CAUSES = ("initial_set", "final_set", "water_demand", "soundness", "density", "tonnes")


def cause_of(column: str) -> str | None:
    """The kind of cause that a column of `causal_inputs` measures, and None for any other.

    >>> [cause_of(c) for c in ("residue_45", "raw_meal_residue_90", "mill 2", "initial_set")]
    ['fineness', 'chemistry', 'mill', None]
    """
    prefix, result = split_prefix(column)
    if column.startswith((f"{MILL} ", *_OF_THE_MILL)):
        return MILL
    if not quantity_of(result) or strength_age(result) or result in _NO_CAUSES:
        return None
    return FINENESS if result.startswith(_SIZES) and not prefix else CHEMISTRY


def causal_inputs(samples: pd.DataFrame) -> pd.DataFrame:
    """One product's inputs that vary, with a column of 0 and 1 for each mill, named "mill NAME"."""
    columns = {c: samples[c] for c in samples.select_dtypes(float) if cause_of(c)}
    if MILL in samples:
        mills = samples[MILL]
        for name in mills.value_counts().index[:MOST_MILLS]:
            columns[f"{MILL} {name}"] = (mills == name).astype(float).where(mills.notna())
    inputs = pd.DataFrame(columns, index=samples.index, dtype=float)
    return inputs.loc[:, inputs.max() > inputs.min()]

"""The lime saturation factor and the silica and alumina moduli, from the oxides."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from cemcast.records.columns import KNOWN_AT
from cemcast.records.prefixes import split_prefix

OXIDES_OF = {
    "lsf": ["cao", "so3", "sio2", "al2o3", "fe2o3"],
    "sm": ["sio2", "al2o3", "fe2o3"],
    "am": ["al2o3", "fe2o3"],
}
_FORMULAS: dict[str, Callable[..., pd.Series]] = {
    # The lime bound in gypsum, 0.7 SO3, forms no clinker phase.
    "lsf": lambda c, so3, s, a, f: 100 * (c - 0.7 * so3) / (2.8 * s + 1.2 * a + 0.65 * f),
    "sm": lambda s, a, f: s / (a + f),
    "am": lambda a, f: a / f,
}


def oxides_of(column: str) -> list[str]:
    """The columns that a modulus is made from, under its prefix. Any other column has none.

    >>> oxides_of("clinker_am"), oxides_of("so3")
    (['clinker_al2o3', 'clinker_fe2o3'], [])
    """
    prefix, result = split_prefix(column)
    return [prefix + oxide for oxide in OXIDES_OF.get(result, ())]


def add_moduli(records: pd.DataFrame, prefix: str = "") -> pd.DataFrame:
    """Fill `lsf` (in %), `sm` and `am` where the lab gave none. Each is known with its oxides.

    With a prefix such as "clinker_", fill that material's moduli from its oxides.
    """
    records = records.copy(deep=False)
    for name, formula in _FORMULAS.items():
        modulus = prefix + name
        oxides = [prefix + oxide for oxide in OXIDES_OF[name]]
        if not set(oxides) <= set(records.columns):
            continue
        derived = formula(*(records[oxide] for oxide in oxides))
        given = records.get(modulus, pd.Series(np.nan, records.index))
        filled = given.isna() & np.isfinite(derived)
        records[modulus] = given.mask(filled, derived)
        if late := [oxide + KNOWN_AT for oxide in oxides if oxide + KNOWN_AT in records]:
            arrived = records[late].max(axis=1).astype("datetime64[ns]")
            records[modulus + KNOWN_AT] = arrived.where(filled, records.get(modulus + KNOWN_AT))
    return records

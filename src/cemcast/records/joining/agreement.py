"""Whether two tables' values for one input can be of the same material."""

import numpy as np
import pandas as pd

from cemcast.records.checks.scatter import median, robust_sd
from cemcast.records.checks.screening import STEADY

BIAS = 0.02  # of the level: two instruments may differ by this much, however steady the input is
FEW = 5  # pairs, which say too little about their own noise
NOISE_OF_FEW = 0.15  # of the level
STANDARD_ERRORS = 3


def disagreement(
    one: pd.Series, other: pd.Series, column: str, products: pd.Series
) -> tuple[float, float] | None:
    """Each side's usual value, if they are further apart than test noise and the input's scatter.

    Without a sample in common, only an input that plants hold steady is compared, within a product.
    """
    if one.dtype.kind != "f" or other.dtype.kind != "f":
        return None
    both = one.notna() & other.notna()
    if both.any():
        return _apart(one[both].to_numpy(), other[both].to_numpy(), products[both].to_numpy())
    if column not in STEADY:
        return None
    usual = pd.DataFrame({"one": one, "other": other}).groupby(products).median().dropna()
    found = (_apart(pair[:1], pair[1:], np.zeros(1)) for pair in usual.to_numpy())
    return next(filter(None, found), None)


def _apart(one: np.ndarray, other: np.ndarray, products: np.ndarray) -> tuple[float, float] | None:
    usual = float(median(one)), float(median(other))
    level, gaps = max(map(abs, usual)), one - other
    offset = median(gaps)
    noise = max(robust_sd(gaps - offset), NOISE_OF_FEW * level * (len(gaps) < FEW))
    scatter = robust_sd(one - pd.Series(one).groupby(products).transform("median").to_numpy())
    allowed = max(scatter, BIAS * level) + STANDARD_ERRORS * noise / np.sqrt(len(gaps))
    return usual if abs(offset) > allowed else None

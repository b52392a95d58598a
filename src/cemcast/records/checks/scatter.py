"""The middle and the scatter of values, which a few wild ones don't move."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def median(values: ArrayLike) -> Any:
    """The median along the last axis, skipping blanks. Of two middle values, it takes the upper.

    On small arrays this is many times faster than `np.nanmedian`.

    >>> median([[1, 2, 9, 10], [5, np.nan, 3, 4]])
    array([9., 4.])
    """
    ordered = np.sort(values)  # blanks go last
    middle = (~np.isnan(ordered)).sum(axis=-1) // 2
    return ordered[*np.indices(middle.shape), middle]


def robust_sd(deviations: ArrayLike, per_median: float = 1.48) -> Any:
    """The standard deviation that the deviations' median size implies, or 0 if there are none."""
    sizes = np.abs(np.asarray(deviations))
    return per_median * median(sizes) if sizes.shape[-1] else 0.0

"""Every rule that tells a typing slip from a result that is really unusual.

`screen` keeps slips out of forecasts and training. It compares each result with the same product's
results that were known before it, so a cell's fate never changes when more results arrive.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from cemcast.records.checks.scatter import median, robust_sd
from cemcast.records.columns import strength_age, strength_ages, value_columns
from cemcast.records.moduli import oxides_of
from cemcast.records.prefixes import is_amount
from cemcast.records.timeline import age_of, known_days

WINDOW = 15  # earlier results that say what is usual
MIN_EARLIER = 3
SLIP = np.log(6.0)  # a value this far from the usual one has had its decimal point moved
WILD = np.log(2.5)  # the same limit for the STEADY columns, which a plant holds closely
SPREADS = 5  # either way, it must be well outside the column's own scatter
OFF_SCALE = 4  # times the usual final strength, or that fraction of it
STEADY = {"cao", "sio2", "al2o3", "fe2o3", "mgo", "so3", "k2o", "blaine", "water_demand"}


@dataclass(frozen=True)
class Slips:
    """A column's suspect cells by position, and the usual value at each."""

    column: str
    rows: np.ndarray
    usual: np.ndarray


def screen(records: pd.DataFrame, delays: Mapping[str, int]) -> pd.DataFrame:
    """The records with suspect cells blanked, along with the moduli made from them.

    Screen a table only once. A blanked cell is evidence about the later ones, so a second look
    could blank a result that the first rightly kept.
    """
    return without_slips(records, find_slips(records, delays), delays)


def without_slips(
    records: pd.DataFrame, found: Iterable[Slips], delays: Mapping[str, int]
) -> pd.DataFrame:
    """The second half of `screen`, for a caller that needs the slips too."""
    screened = records.copy(deep=False)
    for slips in found:
        _blank(screened, slips.column, slips.rows)
        day = known_days(records, slips.column, delays)[slips.rows]
        for modulus in records.columns:
            if slips.column in oxides_of(modulus):
                made_from_it = known_days(records, modulus, delays)[slips.rows] >= day
                _blank(screened, modulus, slips.rows[made_from_it])
    return screened


def find_slips(records: pd.DataFrame, delays: Mapping[str, int]) -> Iterator[Slips]:
    """The cells that `screen` blanks, column by column."""
    products = pd.factorize(records["product"])[0]
    for column in filterfalse(is_amount, value_columns(records.columns)):
        values = records[column].to_numpy() if records[column].dtype.kind == "f" else np.empty(0)
        rows = np.flatnonzero(values > 0)
        limit = WILD if column in STEADY else SLIP
        if len(rows) <= MIN_EARLIER or np.ptp(np.log(values[rows])) < limit:
            continue
        days = known_days(records, column, delays)
        rows = rows[np.lexsort((days[rows], products[rows]))]
        far, gaps = _far_from_earlier(np.log(values[rows]), products[rows], limit, column)
        rows = rows[far]
        if strength_age(column) and len(rows):
            slipped = _slipped_strength(records, column, rows, gaps, delays)
            rows, gaps = rows[slipped], gaps[slipped]
        if len(rows):
            yield Slips(column, rows, values[rows] / np.exp(gaps))


def first_slips(own: pd.DataFrame) -> Iterator[Slips]:
    """The slips among one product's first results, judged by the results that followed.

    These had nothing to be screened against on their day, so they are only listed for the lab.
    """
    for column in sorted(own.select_dtypes(float)):
        if oxides_of(column) or is_amount(column):
            continue
        values = own[column].to_numpy()
        if len(rows := np.flatnonzero(values > 0)[:WINDOW]):
            usual = np.median(values[rows])
            gaps = np.log(values[rows] / usual)
            far = np.flatnonzero(np.abs(gaps[:MIN_EARLIER]) > max(SLIP, SPREADS * robust_sd(gaps)))
            yield Slips(column, rows[far], np.full(len(far), usual))


def off_scale(strengths: np.ndarray, usual: float) -> np.ndarray:
    """Mark the final strengths that no model may learn from, even if `screen` kept them."""
    return (strengths > usual * OFF_SCALE) | (strengths < usual / OFF_SCALE)


def _far_from_earlier(
    logs: np.ndarray, products: np.ndarray, limit: float, column: str
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the values far from those before them, and their log ratios to the usual."""
    at = _after_a_jump(logs, limit)
    earlier = sliding_window_view(np.r_[np.full(WINDOW, np.nan), logs[:-1]], WINDOW)[at]
    count = np.minimum(at - np.searchsorted(products, products[at]), WINDOW)
    own = np.arange(WINDOW, 0, -1) <= count[:, None]
    distant = own & (np.abs(earlier - logs[at, None]) > limit)
    mostly = (count >= MIN_EARLIER) & (2 * distant.sum(axis=1) > count)
    at, window = at[mostly], np.where(own[mostly], earlier[mostly], np.nan)
    usual = median(window)
    gaps = logs[at] - usual
    # A value like one of the last few is a new level, unless no cement could be at that level.
    repeated = (np.abs(window[:, -3:] - logs[at, None]) < np.abs(gaps)[:, None] / 3).any(axis=1)
    if column in STEADY or strength_age(column):
        repeated &= np.abs(gaps) < SLIP
    far = (np.abs(gaps) > SPREADS * robust_sd(window - usual[:, None])) & ~repeated
    return at[far], gaps[far]


def _after_a_jump(logs: np.ndarray, limit: float) -> np.ndarray:
    """The positions that can be far from an earlier one. It spares an hourly table the full test.

    Two values within half the limit of the median are within the limit of each other.
    """
    outside = np.abs(logs - np.median(logs)) > limit / 2
    return np.flatnonzero(np.convolve(outside, np.ones(WINDOW + 1))[: len(logs)])


def _slipped_strength(
    records: pd.DataFrame,
    column: str,
    rows: np.ndarray,
    gaps: np.ndarray,
    delays: Mapping[str, int],
) -> np.ndarray:
    """Mark the far-off strengths that are slips. A really weak result must not be hidden.

    A slip is too high, well below the sample's earlier strength, or a first early one near a tenth.
    """
    age = age_of(column, delays)
    values, day = records[column].to_numpy()[rows], known_days(records, column, delays)[rows]
    before = np.full(len(rows), np.nan)  # the sample's best strength at an earlier age
    for other, other_age in strength_ages(records).items():
        if other_age < age:
            known = known_days(records, other, delays)[rows] <= day
            before = np.fmax(before, np.where(known, records[other].to_numpy()[rows], np.nan))
    a_tenth = np.abs(gaps + np.log(10)) < np.log(1.35)
    alone = np.isnan(before) & a_tenth & (age < 28)
    return (gaps > 0) | (before > 1.5 * values) | alone


def _blank(records: pd.DataFrame, column: str, rows: np.ndarray) -> None:
    values = records[column].to_numpy(copy=True)
    values[rows] = np.nan
    records[column] = values

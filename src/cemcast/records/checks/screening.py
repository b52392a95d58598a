"""Every rule that tells a typing slip from a result that is really unusual.

`screen` keeps slips out of forecasts and training. It compares each result with the same product's
results that were known before it, so a cell's fate never changes when more results arrive.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from cemcast.records.checks.scatter import median, robust_sd
from cemcast.records.columns import strength_age, strength_ages, value_columns
from cemcast.records.moduli import OXIDES_OF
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
        for modulus, oxides in OXIDES_OF.items():
            if slips.column in oxides and modulus in records:
                made_from_it = known_days(records, modulus, delays)[slips.rows] >= day
                _blank(screened, modulus, slips.rows[made_from_it])
    return screened


def find_slips(records: pd.DataFrame, delays: Mapping[str, int]) -> Iterator[Slips]:
    """The cells that `screen` blanks, column by column."""
    products = pd.factorize(records["product"])[0]
    for column in value_columns(records.columns):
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
    for column in own.select_dtypes(float).columns.difference(list(OXIDES_OF)):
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
    earlier = sliding_window_view(np.r_[np.full(WINDOW, np.nan), logs[:-1]], WINDOW)
    count = np.minimum(np.arange(len(logs)) - np.searchsorted(products, products), WINDOW)
    own = np.arange(WINDOW, 0, -1) <= count[:, None]
    distant = own & (np.abs(earlier - logs[:, None]) > limit)
    at = np.flatnonzero((count >= MIN_EARLIER) & (2 * distant.sum(axis=1) > count))
    window = np.where(own[at], earlier[at], np.nan)
    usual = median(window)
    gaps = logs[at] - usual
    # A value like one of the last few is a new level, unless no cement could be at that level.
    repeated = (np.abs(window[:, -3:] - logs[at, None]) < np.abs(gaps)[:, None] / 3).any(axis=1)
    if column in STEADY or strength_age(column):
        repeated &= np.abs(gaps) < SLIP
    far = (np.abs(gaps) > SPREADS * robust_sd(window - usual[:, None])) & ~repeated
    return at[far], gaps[far]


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

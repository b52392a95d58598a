"""Every rule that tells a typing slip from a result that is really unusual.

`screen` keeps slips out of forecasts and training. It compares each result with the same product's
results that were known before it, so a cell's fate never changes when more results arrive. An
odd value that another of the sample's inputs bears out is no slip, so screen all inputs together.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from cemcast.records.checks.scatter import median, robust_sd
from cemcast.records.checks.witnesses import way_moved, witnesses_of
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
        rows = _as_they_came(rows, days, products)
        far, gaps = _far_from_earlier(np.log(values[rows]), products[rows], limit, column)
        rows = rows[far]
        if not len(rows):
            continue
        if strength_age(column):
            slipped = _slipped_strength(records, column, rows, gaps, delays)
        else:
            slipped = ~_borne_out(records, column, rows, gaps, products, delays)
        if slipped.any():
            yield Slips(column, rows[slipped], (values[rows] / np.exp(gaps))[slipped])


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
            for witness, way in witnesses_of(column, own.select_dtypes(float)) if len(far) else ():
                seen = own[witness].where(own[witness] >= 0).to_numpy()[rows]
                moved = way_moved(witness, seen[far], np.tile(seen, (len(far), 1)))
                far = far[moved != way * np.sign(gaps[far])]
            yield Slips(column, rows[far], np.full(len(far), usual))


def off_scale(strengths: np.ndarray, usual: float) -> np.ndarray:
    """Mark the final strengths that no model may learn from, even if `screen` kept them."""
    return (strengths > usual * OFF_SCALE) | (strengths < usual / OFF_SCALE)


def _as_they_came(rows: np.ndarray, days: np.ndarray, products: np.ndarray) -> np.ndarray:
    """The rows by product, and then by the day on which their values became known."""
    return rows[np.lexsort((days[rows], products[rows]))]


def _earlier(values: np.ndarray, products: np.ndarray, at: np.ndarray) -> np.ndarray:
    """For each position, the `WINDOW` values of its product before it, padded with blanks."""
    earlier = sliding_window_view(np.r_[np.full(WINDOW, np.nan), values[:-1]], WINDOW)[at]
    count = at - np.searchsorted(products, products[at])
    return np.where(np.arange(WINDOW, 0, -1) <= count[:, None], earlier, np.nan)


def _far_from_earlier(
    logs: np.ndarray, products: np.ndarray, limit: float, column: str
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the values far from those before them, and their log ratios to the usual."""
    at = _after_a_jump(logs, limit)
    earlier = _earlier(logs, products, at)
    count, distant = np.isfinite(earlier).sum(axis=1), np.abs(earlier - logs[at, None]) > limit
    mostly = (count >= MIN_EARLIER) & (2 * distant.sum(axis=1) > count)
    at, window = at[mostly], earlier[mostly]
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


def _borne_out(
    records: pd.DataFrame,
    column: str,
    rows: np.ndarray,
    gaps: np.ndarray,
    products: np.ndarray,
    delays: Mapping[str, int],
) -> np.ndarray:
    """Mark the far-off inputs beside which another, known by then, moved as it would if real."""
    day, borne_out = known_days(records, column, delays)[rows], np.zeros(len(rows), dtype=bool)
    for witness, way in witnesses_of(column, records.select_dtypes(float)):
        values, days = records[witness].to_numpy(), known_days(records, witness, delays)
        if not (there := (values[rows] >= 0) & (days[rows] <= day)).any():
            continue
        order = _as_they_came(np.flatnonzero(values >= 0), days, products)
        usual = _earlier(values[order], products[order], pd.Index(order).get_indexer(rows[there]))
        agrees = way_moved(witness, values[rows[there]], usual) == way * np.sign(gaps[there])
        borne_out[there] |= agrees & (np.isfinite(usual).sum(axis=1) >= MIN_EARLIER)
    return borne_out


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

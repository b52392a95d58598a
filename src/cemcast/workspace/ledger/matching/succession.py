"""How an export stands to those before it: whether it is old, and what it has lost of them."""

from dataclasses import dataclass

import numpy as np

from cemcast.workspace.ledger.book import PRODUCT
from cemcast.workspace.ledger.matching.match import (
    FEW,
    MIN_DATES,
    MIN_SAMPLES,
    NEARLY_ALL,
    NEW,
    Match,
)
from cemcast.workspace.ledger.notes import FORMAT_1, Presence

SPARSE = 1 / 3  # an export with less of the dates or values is a list of changes, and no whole
# Times the usual step between dates, from which a date at either end is isolated. A first date that
# the export did not have before may be one corrected row in front of a rolling window.
NEWLY_ISOLATED, ISOLATED, FAR_OFF = 3, 10, 30


@dataclass(frozen=True)
class Loss:
    """The samples whose rows have gone from an export's span, and its rows' cells now blank."""

    samples: np.ndarray
    cells: np.ndarray
    is_successor: bool  # or else the export lacks too much to be taken at its word


def span(days: np.ndarray, apart: int = ISOLATED) -> tuple[int, int]:
    """The first and last of some days, without the isolated ones at either end.

    >>> span(np.array([0, 100, 101, 102, 103, 130]))
    (100, 103)
    """
    days = np.unique(days)
    steps = np.diff(days)
    usual = np.sort(steps)[(len(steps) - 1) // 2] if len(steps) else 1
    close = np.flatnonzero(steps <= apart * usual)
    return (int(days[close[0]]), int(days[close[-1] + 1])) if len(close) else (int(days[0]),) * 2


def is_old(match: Match, ages: np.ndarray, today: int) -> bool:
    """Whether an export is what its kin were some time ago: it lacks their latest rows or results.

    `ages` has the days that each column's results take. A short list of corrections lacks later
    rows too, but it is not like its kin from their start.
    """
    book, rows, voice = match.book, match.rows, match.voice
    own = np.flatnonzero(match.sample != NEW)
    own = own[voice.file[match.sample[own]] >= 0]
    if not len(own) or (match.is_side and len(rows) < MIN_SAMPLES):
        return False
    samples, values = match.sample[own], rows.values[own]
    stored = np.where(rows.has, (voice.holds if match.is_side else voice.said)[samples], np.nan)
    first, last = span(rows.day, FAR_OFF)
    last = min(last, today)
    due = rows.day[:, None] + ages
    is_due = np.isfinite(rows.values) & (due <= today) & (rows.day <= last)[:, None]
    newest = max(due[is_due].max(initial=first), last)

    had, due = np.isfinite(stored), due[own]
    lacks = had & np.isnan(values) & (due >= newest)
    early = (lacks & (due > today)).sum()  # one or two results before their day are typing errors
    lacking = lacks.sum() - (early if early <= FEW else 0)
    earlier = had & (due < newest)
    if (earlier & ~np.isnan(values)).sum() < NEARLY_ALL * earlier.sum():
        lacking = 0  # it gives only some of each row's cells
    later = _later_samples(match, first, last, today)
    if not lacking and not len(later):
        return False

    brings = np.isfinite(values) & np.isnan(stored) & book.had(match.source) & is_due[own]
    new_days = rows.day[(match.sample == NEW) & (rows.day <= last)]
    stored_newest = max(due[had & (due <= today)].max(initial=first), *book.day[later], first)
    brings_newer = max(due[brings].max(initial=first), new_days.max(initial=first)) > stored_newest
    brought = brings.sum() + ((new_days >= book.day[samples].min()).sum() if len(later) else 0)
    return not brings_newer and lacking + len(later) > brought


def _later_samples(match: Match, first: int, last: int, today: int) -> np.ndarray:
    """The kin's samples from an export's last date on, if it is like those kin up to there."""
    book, voice = match.book, match.voice
    kin = match.was_present[voice.file[match.was_present] != FORMAT_1]
    lacking = kin[~match.is_taken[kin] & (book.day[kin] <= today)]
    if not len(later := lacking[book.day[lacking] >= last]):
        return later
    own_groups, groups = _groups(match, lacking)
    is_before = book.day[lacking] < last
    is_filtered_out = np.isin(groups, np.setdiff1d(groups[is_before], own_groups))
    taken = match.is_taken[kin].sum()
    is_like = taken >= NEARLY_ALL * (taken + (is_before & ~is_filtered_out).sum())
    is_like &= first <= span(book.day[kin], FAR_OFF)[0]
    is_whole = taken >= min(MIN_SAMPLES, len(kin) / 2) or (voice.file[kin] == match.file).all()
    return lacking[~is_before & ~is_filtered_out] if is_like and is_whole else later[:0]


def loss_of(match: Match, ages: np.ndarray) -> Loss | None:
    """What an export lacks of those that it follows. None if it only adds and corrects."""
    book, rows, voice = match.book, match.rows, match.voice
    own = np.flatnonzero(match.sample != NEW)
    own = own[match.is_kin[match.sample[own]]]
    if match.is_side or not (len(own) or match.has_same_dates):
        return None
    is_lacking = match.is_kin & ~match.is_taken & (voice.presence != Presence.WITHDRAWN)
    lacking = match.in_range[is_lacking[match.in_range]]
    gone, is_inner = _inside_spans(match, lacking)
    shared = np.concatenate([match.sample[own], gone])
    if len(shared) < MIN_SAMPLES or len(np.unique(book.day[shared])) < MIN_DATES:
        return None

    said = np.where(rows.has, voice.said[shared], np.nan)
    blank = np.zeros(rows.values.shape, bool)
    blank[own] = match.blanked(own, match.sample[own])
    if rows.is_per_result:  # each cell is a row, and the export may start at a day of testing
        due = rows.day[:, None] + ages
        blank &= is_inner[:, None] & (due > due[np.isfinite(rows.values)].min(initial=10**6))
    is_filled = np.isfinite(said)
    held = (is_filled[: len(own)] & (said[: len(own)] == rows.values[own])).sum()
    changed = (is_filled[: len(own)] & ~np.isnan(rows.values[own])).sum() - held
    asked = held + changed + blank.sum() + is_filled[len(own) :].sum()
    if not match.has_same_dates and (held + changed < SPARSE * asked or _skips_dates(match, own)):
        return None
    return Loss(gone, blank, is_successor=held >= NEARLY_ALL * asked)


def _skips_dates(match: Match, own: np.ndarray) -> bool:
    """Whether these rows are on few of the dates that the source has in the export's span."""
    first, last = span(match.rows.day, FAR_OFF)
    days = match.book.day[match.in_range[match.voice.presence[match.in_range] != Presence.UNSEEN]]
    stored = np.unique(days[(days >= first) & (days <= last)])
    return len(np.unique(match.rows.day[own])) < SPARSE * len(stored)


def _inside_spans(match: Match, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those samples, and marks for the rows, strictly inside the span of their product and mill."""
    own_groups, groups = _groups(match, samples)
    days, own_days = match.book.day[samples], match.rows.day
    is_inside, is_inner = np.zeros(len(samples), bool), np.zeros(len(own_days), bool)
    for group in np.unique(own_groups if match.rows.is_per_result else groups):
        if (own := own_groups == group).any():
            first, last = span(own_days[own])
            if own_days[own].min() not in match.book.day[match.was_present]:
                first = span(own_days[own], NEWLY_ISOLATED)[0]
            is_inside |= (groups == group) & (days > first) & (days < last)
            is_inner |= own & (own_days > first) & (own_days < last)
    return samples[is_inside], is_inner


def _groups(match: Match, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for the product and mill of each row, and of each of these samples."""
    book, rows = match.book, match.rows
    mills = book.mills(rows.values)
    theirs = book.mills(book.known(samples, match.source)) * mills.any()
    return (rows.names[:, PRODUCT] << 32) + mills, (book.names[samples, PRODUCT] << 32) + theirs

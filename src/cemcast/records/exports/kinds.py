"""Which tables make samples, and which hold measurements that are joined to samples."""

import pandas as pd

from cemcast.records.columns import strength_age, strength_ages
from cemcast.records.exports.habits import Habits, Layout
from cemcast.records.parsing.vocabulary import fold
from cemcast.records.samples.rows import TableReader
from cemcast.settings import Settings

MOST_SAMPLES_A_DAY = 8  # of one product and mill
LATE_DAYS = 7


def layout_of(table: TableReader, rows: pd.DataFrame, settings: Settings) -> Layout:
    """A table's layout. One with several ages counts as having strengths, even if it is blank."""
    ages = list(strength_ages(table.columns))
    is_flagged = any(found.column in ages and len(found.rows) for found in table.log)
    has_strengths = len(ages) > 1 or is_flagged or bool(rows[ages].notna().to_numpy().any())
    return Layout(
        source=table.source.name,
        headers=_headers_of(table),
        has_strengths=has_strengths,
        has_all_ages=len(ages) > 1 and settings.target in ages,
    )


def _headers_of(table: TableReader) -> frozenset[str]:
    """A table's headers apart from those of its strengths, each as our column if it is read."""
    fields = (f for f in table.all_fields if not (f.is_test or strength_age(f.column)))
    return frozenset(field.column if field.is_read else fold(field.header) for field in fields)


def makes_samples(
    table: TableReader, rows: pd.DataFrame, layout: Layout, habits: Habits, settings: Settings
) -> bool:
    """Whether a table has strengths, or is laid out like one that has.

    Until any table has strengths, one that is waiting for them makes samples.
    """
    if table.source.is_joined or layout.has_strengths:
        return not table.source.is_joined
    known = habits.with_strengths
    if strength_ages(table.columns):
        is_alike = any(o.resembles(layout.headers) or layout.headers < o.headers for o in known)
        return not known or (is_alike and _may_await_strengths(table, rows, settings))
    is_like = any(
        (other.source, other.headers) == (layout.source, layout.headers) for other in known
    )
    return is_like or (not known and may_get_target(table, settings))


def _may_await_strengths(table: TableReader, rows: pd.DataFrame, settings: Settings) -> bool:
    """Whether each file's rows are young enough to have no result, and too few to be hourly."""
    files, days = table.sheet.file_of(rows.index), rows["sampled_at"].dt.normalize()
    spans = days.groupby(files).max() - days.groupby(files).min()
    series = [files, days, *(rows[name] for name in ("product", "mill") if name in rows)]
    is_hourly = days.groupby(series, dropna=False).size().median() > MOST_SAMPLES_A_DAY
    return not (is_hourly or (spans.dt.days > settings.target_age + LATE_DAYS).any())


def may_get_target(table: TableReader, settings: Settings) -> bool:
    """Whether this table has a row per result and may be too young to name the target yet."""
    if not table.is_long:
        return False
    days = _count_days(table)
    return not days or (bool(table.results) and days <= 2 * settings.target_age)


def may_lack_target(table: TableReader, habits: Habits, settings: Settings) -> bool:
    """Whether the target comes from other tables, and has not been renamed or lost in this one."""
    if table.source.is_joined or not habits.layouts:
        return table.source.is_joined
    unread = {fold(field.header) for field in table.all_fields if not field.is_read}
    unread -= {fold(header) for header in table.source.columns}
    unknown = unread.difference(*(layout.headers for layout in habits.layouts))
    headers = _headers_of(table) - unknown
    if not strength_ages(table.columns):
        return not (unknown and any(layout.headers == headers for layout in habits.layouts))
    if unknown:
        return False
    alike = [layout for layout in habits.layouts if layout.resembles(headers)]
    if any(layout.has_all_ages for layout in alike):  # a daily file may have only some columns
        return _count_days(table) <= settings.target_age / 2
    return bool(alike) or "sample_id" in table.columns


def _count_days(table: TableReader) -> int:
    dates = [readings for readings in table.dates["sampled_at"].readings if readings]
    return len({min(readings.values()).date() for readings in dates})

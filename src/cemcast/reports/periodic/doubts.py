"""What a report says first when the lab is suspected of an offset in the period's results."""

from collections.abc import Collection
from datetime import timedelta

from cemcast.causes.lab import lab_offsets
from cemcast.causes.period import AROUND
from cemcast.records.columns import strength_ages
from cemcast.reports.periodic.books import Books
from cemcast.reports.periodic.report import stacked
from cemcast.wording import count


def doubts_on_the_lab(books: Books, ages: Collection[int]) -> list[str]:
    """A sentence on each offset that is in the period's strengths at these ages."""
    samples, period = stacked(books.samples.values()), books.period
    tested = {c: samples[c].notna() for c, age in strength_ages(samples).items() if age in ages}
    if not (results := sum(int(own.sum()) for own in tested.values())):
        return []
    last = min(books.store.day, period.last + timedelta(days=max(ages)) + AROUND)
    doubts = []
    for offset in lab_offsets(books.store.records, period.first - AROUND, last, books.settings):
        added = (offset.added(samples, column)[own] for column, own in tested.items())
        if touched := sum(int(mpa.ne(0).sum()) for mpa in added):
            doubts.append(
                f"{offset.text} That bears on {touched:,} of the period's "
                f"{count(results, 'result')} for strength, and no figure here is corrected for it."
            )
    return doubts

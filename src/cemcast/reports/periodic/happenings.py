"""A period's concerns, and what the journal says was done."""

from datetime import date

import pandas as pd

from cemcast.reports.journal import entry_in_words
from cemcast.reports.page import Bullets, Heading
from cemcast.reports.periodic.books import Books
from cemcast.reports.periodic.report import Part
from cemcast.reports.sheets import Sheet
from cemcast.workspace.kept.journal import Entry

WHOLE_PLANT = "Whole plant"


def happenings(books: Books) -> tuple[list[Part], dict[str, Sheet]]:
    """The page's section and the workbook's sheets. Both go by the day, not by samples."""
    done = _journal(books)
    parts: list[Part] = [Heading("Concerns and what was done")]
    if len(done):
        entries = [f"{what} ({who})" for _, what, who in done.itertuples(index=False)]
        parts += [Heading("From the journal", 3), Bullets(entries)]
    else:
        parts.append("The journal has no event in this period.")
    return parts, {"Journal": Sheet(done)}


def _journal(books: Books) -> pd.DataFrame:
    journal = books.store.journal
    dated: list[tuple[date, date | None, Entry]] = [
        *((event.date, event.until, event) for event in journal.events),
        *((entry.date, entry.until, entry) for entry in journal.withdrawals),
        *((entry.day, None, entry) for entry in journal.approvals),
    ]
    rows = [
        [entry.number, entry_in_words(entry), entry.who]
        for first, last, entry in sorted(dated, key=lambda each: each[0])
        if books.period.overlaps(first, last or first) and _is_reported(entry.product, books)
    ]
    return pd.DataFrame(rows, columns=["Entry", "What was done", "By"])


def _is_reported(product: str | None, books: Books) -> bool:
    return not (product and books.named) or product in books.named

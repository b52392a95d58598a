"""A period's concerns, and what the journal says was done."""

from collections.abc import Iterator
from datetime import date

import pandas as pd

from cemcast.plant.concerns.concern import Level
from cemcast.plant.concerns.record import Record, Spell, read_record
from cemcast.reports.journal import entry_in_words
from cemcast.reports.page import Bullets, Heading
from cemcast.reports.periodic.books import Books
from cemcast.reports.periodic.report import Figures, Part
from cemcast.reports.sheets import Sheet
from cemcast.wording import capital, day
from cemcast.workspace.kept.journal import Acknowledgement, Entry, Rollback, SettingsChange

WHOLE_PLANT = "Whole plant"


def happenings(books: Books) -> tuple[list[Part], dict[str, Sheet]]:
    """The page's section and the workbook's sheets. Both go by the day, not by samples."""
    concerns, done = _concerns(books), _journal(books)
    parts: list[Part] = [Heading("Concerns and what was done")]
    if len(concerns):
        is_grave = concerns["Level"] == capital(Level.ACT)
        parts.append(
            Figures.of("The period's concerns, as they stood at its end", concerns, {}, is_grave)
        )
    else:
        parts.append("No concern is on record for these days. Only a run records one.")
    if len(done):
        entries = [f"{what} ({who})" for _, what, who in done.itertuples(index=False)]
        parts += [Heading("From the journal", 3), Bullets(entries)]
    else:
        parts.append("The journal has no event in this period.")
    return parts, {"Concerns": Sheet(concerns), "Journal": Sheet(done)}


def _concerns(books: Books) -> pd.DataFrame:
    record = read_record(books.workspace).renamed(books.store.present_name)
    spells = [
        spell
        for spell in record.between(books.period.first, books.period.last)
        if spell.level is not Level.NOTE and _is_reported(spell.product, books)
    ]
    rows = [
        [
            spell.product or WHOLE_PLANT,
            capital(spell.level),
            pd.Timestamp(spell.since),
            pd.Timestamp(spell.closed_on),
            spell.text,
            " ".join(_answers(spell, record, books)) or "No",
        ]
        for spell in sorted(spells, key=lambda spell: (spell.level.rank, spell.since))
    ]
    headers = ["Product", "Level", "Since", "Closed", "Concern", "Acknowledged"]
    return pd.DataFrame(rows, columns=headers)


def _answers(spell: Spell, record: Record, books: Books) -> Iterator[str]:
    """The acknowledgements of this spell, and not of another time that the concern was open."""
    journal, opened = books.store.journal, spell.raisings[0].at
    openings = [other.raisings[0].at for other in record.spells if other.id == spell.id]
    for entry in journal.entries:
        if isinstance(entry, Acknowledgement) and entry.number not in journal.undone:
            latest = max((at for at in openings if at <= entry.when), default=None)
            if entry.concern == spell.id and latest == opened:
                note = f": {entry.note}" if entry.note else ""
                yield f"By {entry.who} on {day(entry.day)}{note.rstrip('.')}."


def _journal(books: Books) -> pd.DataFrame:
    journal = books.store.journal
    dated: list[tuple[date, date | None, Entry]] = [
        *((event.date, event.until, event) for event in journal.events),
        *((entry.date, entry.until, entry) for entry in journal.withdrawals),
        *((entry.day, None, entry) for entry in [*journal.approvals, *journal.result_withdrawals]),
        *((e.day, None, e) for e in journal.entries if isinstance(e, Rollback | SettingsChange)),
    ]
    rows = [
        [entry.number, entry_in_words(entry), entry.who]
        for first, last, entry in sorted(dated, key=lambda each: each[0])
        if books.period.overlaps(first, last or first) and _is_reported(entry.product, books)
    ]
    return pd.DataFrame(rows, columns=["Entry", "What was done", "By"])


def _is_reported(product: str | None, books: Books) -> bool:
    return not (product and books.named) or product in books.named

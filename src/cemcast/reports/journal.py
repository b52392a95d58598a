"""The journal in words."""

from collections.abc import Iterator

from cemcast.records.labels import label, with_unit
from cemcast.records.parsing.set_points import set_points_in_words
from cemcast.wording import mill_name
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import (
    Acknowledgement,
    Approval,
    Deed,
    Entry,
    PlantEvent,
    ResultWithdrawal,
    Rollback,
    SettingsChange,
    Undoing,
    Withdrawal,
)


def journal_lines(journal: Journal) -> Iterator[str]:
    """A line for each entry, oldest first, with who wrote it and on which day."""
    for entry in journal.entries:
        undoing = journal.undone.get(entry.number)
        undone = f"; undone by entry {undoing.number}" if undoing else ""
        yield f"{entry.number}. {entry_in_words(entry)} ({entry.who}, {entry.day}{undone})"


def entry_in_words(entry: Entry) -> str:
    note = f" Note: {entry.note}" if isinstance(entry, Acknowledgement) and entry.note else ""
    return f"{about_entry(entry)}: {entry.text}{note}"


def about_entry(entry: Entry) -> str:
    """Its days, its kind and what it is of, without the person's words."""
    about: list[str | None] = [str(entry.day), entry.kind, entry.product]
    match entry:
        case PlantEvent(mill=mill):
            about[0] = f"{entry.date} to {entry.until}" if entry.until else str(entry.date)
            about += [mill_name(mill or ""), set_points_in_words(entry.set_points)]
        case Withdrawal():
            about[:2] = f"{entry.date} to {entry.until}", "strength tests withdrawn"
        case ResultWithdrawal(column=column):
            about[1] = f"withdrew the {label(column)} of {with_unit(f'{entry.value:g}', column)}"
            about += [f"sample {entry.sample_id} of {entry.sampled_at}"]
        case Acknowledgement():
            about[1] = f"acknowledged {entry.concern}"
        case Approval():
            about[1] = f"approved version {entry.version}"
        case Rollback():
            about[1] = f"went back to version {entry.version}"
        case SettingsChange():
            about[1] = "settings changed"
        case Deed():
            about[1] = "in the app"
        case Undoing():
            about[1] = f"undid entry {entry.undoes}"
    return ", ".join(filter(None, about))

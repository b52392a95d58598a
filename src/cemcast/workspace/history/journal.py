"""The journal as it stood on a day."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import pandas as pd

from cemcast.workspace.folder import Workspace
from cemcast.workspace.kept.journal import (
    Acknowledgement,
    Approval,
    Entry,
    PlantEvent,
    ResultWithdrawal,
    Undoing,
    Withdrawal,
    read_journal,
)


@dataclass(frozen=True)
class Journal:
    """The entries written by a day, oldest first. All but `entries` leave out what was undone."""

    entries: tuple[Entry, ...] = ()

    @cached_property
    def numbered(self) -> dict[int, Entry]:
        return {entry.number: entry for entry in self.entries}

    @cached_property
    def undone(self) -> dict[int, Undoing]:
        """By the number of each entry that no longer counts, the one that undid it."""
        return {entry.undoes: entry for entry in self.entries if isinstance(entry, Undoing)}

    @cached_property
    def events(self) -> list[PlantEvent]:
        """In the order of their dates."""
        return sorted(self._standing(PlantEvent), key=lambda event: event.date)

    @cached_property
    def withdrawals(self) -> list[Withdrawal]:
        return self._standing(Withdrawal)

    @cached_property
    def result_withdrawals(self) -> list[ResultWithdrawal]:
        return self._standing(ResultWithdrawal)

    @cached_property
    def acknowledgements(self) -> dict[str, Acknowledgement]:
        """The latest of each concern, by its id."""
        return {entry.concern: entry for entry in self._standing(Acknowledgement)}

    @cached_property
    def approvals(self) -> list[Approval]:
        return self._standing(Approval)

    def events_of(self, product: str, mill: str | None = None) -> list[PlantEvent]:
        """A product's events and the whole plant's. With a mill, those of others are left out."""
        own = (event for event in self.events if event.covers(product))
        return [event for event in own if mill is None or event.mill in (None, mill)]

    def set_points(self, product: str, mill: str | None, day: date) -> dict[str, float]:
        """The last logged value of each column on a day. One with an end gives way after it."""
        return {
            column: value
            for event in self.events_of(product, mill)
            if event.date <= day <= (event.until or day) and event.mill in (None, mill)
            for column, value in event.set_points.items()
        }

    def withdraws(self, product: str, tested_on: pd.Series) -> pd.Series:
        """Mark the days on which a product's strength tests don't count, and so aren't missed."""
        marks = pd.Series(False, tested_on.index)
        for entry in self.withdrawals:
            if entry.covers(product):
                marks |= tested_on.between(pd.Timestamp(entry.date), pd.Timestamp(entry.until))
        return marks

    def renamed(self, product: Callable[[str], str], mill: Callable[[str], str]) -> Journal:
        """The journal with each product and mill under the name that it has now."""

        def names(entry: Entry) -> dict[str, str | None]:
            own = {"mill": entry.mill and mill(entry.mill)} if isinstance(entry, PlantEvent) else {}
            return {"product": entry.product and product(entry.product), **own}

        return Journal(tuple(entry.model_copy(update=names(entry)) for entry in self.entries))

    def _standing[E: Entry](self, kind: type[E]) -> list[E]:
        return [e for e in self.entries if isinstance(e, kind) and e.number not in self.undone]


def load_journal(workspace: Workspace) -> Journal:
    """The journal on the workspace's day. What a clock that ran ahead has dated counts today."""
    today, entries = workspace.today, read_journal(workspace.root)
    return Journal(tuple(entry for entry in entries if min(entry.day, today) <= workspace.day))

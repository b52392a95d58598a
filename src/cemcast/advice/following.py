"""What became of the advice that was given."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

import pandas as pd


class Fate(StrEnum):
    FOLLOWED = "followed"
    LAPSED = "not followed"  # by the time that it was no longer advised
    OPEN = "open"


@dataclass(frozen=True)
class Move:
    """One lever's move on one mill, however many nights repeated it.

    `issue` names the advice that last said something new of it, on the day `told_on`: that it was
    advised, that it should go to another value, or that it lapsed.
    """

    product: str
    mill: str
    lever: str
    since: date
    last_advised: date
    start: float
    advised: float
    issue: str
    told_on: date
    order: int  # of that advice among all
    fate: Fate = Fate.OPEN
    ended: date | None = None

    def share(self, value: float) -> float:
        """How much of the way to the advised value another one lies."""
        return (value - self.start) / (self.advised - self.start)


def moves_in(given: pd.DataFrame) -> list[Move]:
    """The moves in the kept advice, oldest first.

    One is followed once a later advice finds the lever at least half of the way there, by the
    journal or by the samples.
    """
    by_lever = given.groupby(["product", "mill", "lever"])
    return sorted((m for _, rows in by_lever for m in _moves(rows)), key=lambda move: move.since)


def _moves(rows: pd.DataFrame) -> Iterator[Move]:
    move = None
    for row in rows.itertuples():
        day, wanted = row.issued_on.date(), row.advised - row.now
        told = {"issue": row.issue, "told_on": day, "order": row.Index}
        if move and move.share(row.now) >= 0.5:
            yield replace(move, fate=Fate.FOLLOWED, ended=day)
            move = None
        elif move and (wanted * (move.advised - move.start) <= 0 or move.share(row.advised) <= 0):
            yield replace(move, fate=Fate.LAPSED, ended=day, **told)
            move = None
        elif move and abs(move.share(row.advised) - 1) >= 0.5:  # less is the samples' scatter
            move = replace(move, advised=row.advised, **told)
        if move:
            move = replace(move, last_advised=day)
        elif wanted:
            move = Move(row.product, row.mill, row.lever, day, day, row.now, row.advised, **told)
    if move:
        yield move

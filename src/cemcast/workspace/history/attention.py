"""What in a ledger needs a person: flagged cells, odd dates, disputes and open questions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from cemcast.records.columns import FINDING_COLUMNS, KEY
from cemcast.records.findings import findings
from cemcast.wording import count, listing
from cemcast.workspace.history.days import TableOnDay, shown_columns
from cemcast.workspace.ledger.notes import Notes, Presence, Question, Table, last_of_each

FAR_APART = np.timedelta64(366, "D")  # from all other samples, a date has a mistyped year
MOST_STRAYS, MIN_OTHERS = 3, 5


@dataclass(frozen=True)
class Held:
    """An open question in words. `samples` are the numbers that a held row may belong to."""

    question: Question
    fact: str
    samples: Sequence[str] = ()

    @property
    def text(self) -> str:
        """The fact, and how to say yes."""
        command = f"`cemcast accept {self.id}`"
        if self.samples:
            return f"{self.fact} Or use {command}, with `--sample NUMBER` unless it is new."
        return f"{self.fact} If the lab has deleted them, withdraw them with {command}."

    @property
    def id(self) -> str:
        return self.question.id


def cell_findings(view: TableOnDay, notes: Table) -> pd.DataFrame:
    """What was flagged in the rows of the samples that the view has."""
    shown = set(view.live.tolist()) if notes.findings else set()
    lines = [(s, *found) for s, own in notes.findings.items() if s in shown for found in own]
    table = pd.DataFrame(lines, columns=["_sample", "column", "value", "problem", "place"])
    return table.astype({"_sample": int}).join(view.names, on="_sample")[FINDING_COLUMNS]


def file_findings(notes: Notes) -> pd.DataFrame:
    """What was flagged in each file's latest export, and belongs to no sample."""
    return pd.DataFrame([found._asdict() for file in notes.files for found in file.findings])


def odd_dates(entries: pd.DataFrame, today: date) -> pd.DataFrame:
    """The rows that are dated after the real today, or years from all the others."""
    is_live = entries["_presence"].to_numpy() != Presence.WITHDRAWN
    rows = entries.iloc[last_of_each(entries["_sample"].to_numpy(), is_live)]
    rows = rows.assign(place=rows["_place"])
    is_future = rows["sampled_at"] > pd.Timestamp(today)
    future, rows = rows[is_future], rows[~is_future].sort_values("sampled_at", kind="stable")
    era = np.cumsum(np.diff(days := rows["sampled_at"].to_numpy(), prepend=days[:1]) > FAR_APART)
    sizes = np.bincount(era)[era]
    strays = rows[(sizes <= MOST_STRAYS) & (sizes.max(initial=0) >= MIN_OTHERS)]
    problems = {
        "this day has not come, so the row is not used": future,
        "this date is over a year from those of the other samples; is its year mistyped?": strays,
    }
    return pd.concat(
        findings(odd, p, "sampled_at", odd["sampled_at"].dt.date) for p, odd in problems.items()
    )


def disputes(view: TableOnDay) -> Iterator[pd.DataFrame]:
    """The cells in which a source disagrees with one that is configured before it."""
    for column in shown_columns(view.entries) if len(view.sources) > 1 else ():
        cells, standing, used = view.entries[column], view.standing(column), view.used(column)
        winning = cells.iloc[used].set_axis(view.sample[used])[view.sample[standing]].to_numpy()
        differs = cells.iloc[standing].to_numpy() != winning
        lost = view.entries.iloc[standing[differs]]
        named = view.names.iloc[lost["_sample"]].assign(place=lost["_source"].to_numpy())
        problems = [f"a source listed before this one gives {value}" for value in winning[differs]]
        yield findings(named, problems, column, lost[column].astype("str"))


def held_in(entries: pd.DataFrame, notes: Table) -> Iterator[Held]:
    """A table's open questions. A withdrawal is left out once all of it has been given again."""
    if not notes.questions:
        return
    last = entries.iloc[last_of_each(entries["_sample"].to_numpy())].set_index("_sample")
    waiting = set(entries.loc[entries["_presence"] == Presence.WAITING, "_sample"])
    for question in notes.questions:
        if question.row:
            numbers = last.loc[question.samples, "sample_id"].tolist()
            yield Held(question, _of_row(question, numbers), numbers)
            continue
        gone = [sample for sample in question.samples if sample in waiting]
        cells = [s for samples in question.blanked.values() for s in samples if s in waiting]
        if gone or cells:
            yield Held(question, _of_loss(question, last.loc[gone + cells, KEY], len(gone)))


def _of_row(question: Question, numbers: list[str]) -> str:
    day = np.datetime64(int(question.row["_day"]), "D")
    which = listing(numbers).replace(" and ", " or ")
    return (
        f"{question.place} ({question.row['_product']}, {day}) is held: it could be sample "
        f"{which}, or a new one. Give it a number or a time in the sheet."
    )


def _of_loss(question: Question, samples: pd.DataFrame, rows: int) -> str:
    lost = {"row": rows, "value": len(samples) - rows}
    what = " and ".join(count(number, noun) for noun, number in lost.items() if number)
    days = samples["sampled_at"].dt.date
    return (
        f"{question.place} has lost {what} of {days.min()} to {days.max()}. It may be cut or "
        "filtered, so they are still used."
    )

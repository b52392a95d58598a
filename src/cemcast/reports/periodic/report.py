"""A report as a page and a workbook, and the parts that the three reports share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cemcast.records.columns import KEY
from cemcast.records.labels import label, unit
from cemcast.records.timeline import due_on
from cemcast.reports.outputs import PAGE, WORKBOOK
from cemcast.reports.page import Block, Bullets, Heading, Note, render_template, show
from cemcast.reports.periodic.books import Books
from cemcast.reports.periodic.trend import Trend
from cemcast.reports.sheets import Sheet, to_workbook
from cemcast.wording import capital, count, day, listing

NO_CERTIFICATE = "This report is no certificate."
MOST_LISTED = 40  # single results of one product on the page; the workbook has them all
SAMPLE_HEADERS = {"product": "Product", "sampled_at": "Sampled", "sample_id": "Sample"}
ORIGIN_HEADERS = {"mill": "Mill", "sample_type": "Sample type"}


@dataclass(frozen=True)
class Figures:
    """A table that never scrolls. On a phone each row is a card, and in print its title repeats.

    The cells are text. Those under `words` are aligned left, and `alarming` rows are marked.
    """

    title: str
    rows: Sequence[Mapping[str, str]]
    words: Sequence[str] = ()
    alarming: Sequence[bool] = ()

    @classmethod
    def of(
        cls,
        title: str,
        table: pd.DataFrame,
        formats: Mapping[str, str],
        alarming: Iterable[bool] = (),
    ) -> Figures:
        """A frame, with a format such as ".1f" for each column of numbers."""
        rows = [
            {str(name): _cell(value, formats.get(str(name))) for name, value in row.items()}
            for row in table.to_dict("records")
        ]
        return cls(title, rows, [name for name in table if name not in formats], list(alarming))


type Part = Block | Figures | Trend


@dataclass(frozen=True)
class Report:
    """`doubts` open the page and `notes` close it. `lines` are what the command prints."""

    name: str
    books: Books
    caveat: str
    parts: Sequence[Part]
    sheets: Mapping[str, Sheet]
    notes: Sequence[str]
    lines: Sequence[str]
    doubts: Sequence[str]

    @property
    def title(self) -> str:
        return f"{self.name}: {self.books.workspace.name}"

    @property
    def subtitle(self) -> str:
        books = self.books
        why = f" ({books.why})" if books.why else ""
        known = f"with the results known on {day(books.store.day)}"
        absent = [name for name in books.named if name not in books.samples]
        none = f" It has no sample of {listing(absent, most=len(absent))}." if absent else ""
        return f"Samples of {books.period}{why}, {known}.{none}"

    @cached_property
    def html(self) -> str:
        opening = map(Note, [self.caveat, *self.doubts])
        parts = [*opening, *self.parts, Heading("Basis"), Bullets(self.notes)]
        return render_template(
            "periodic.html", title=self.title, subtitle=self.subtitle, blocks=parts
        )

    def files(self) -> dict[str, str | bytes]:
        about = pd.DataFrame({self.title: [self.subtitle, self.caveat, *self.doubts, *self.notes]})
        sheets = {**self.sheets, "Basis": Sheet(about, is_prose=True)}
        return {PAGE: self.html, WORKBOOK: to_workbook(sheets)}


def named(column: str) -> str:
    """A result's name with its unit, for the head of a row or column."""
    return ", ".join(filter(None, (capital(label(column)), unit(column))))


def awaited(samples: pd.DataFrame, books: Books) -> pd.Series:
    """The day on which each of the results that are still curing is due."""
    due = due_on(samples, books.settings.target_age)
    is_tested = pd.MultiIndex.from_frame(samples[KEY]).isin(books.tested)
    return due[(due >= pd.Timestamp(books.store.day)) & ~is_tested]


def still_curing(books: Books) -> Iterator[str]:
    """A sentence on the period's results that are not in yet, if there are any."""
    due = pd.concat(awaited(samples, books) for samples in books.samples.values())
    if len(due):
        total = count(sum(map(len, books.samples.values())), "sample")
        yield (
            f"Of the period's {total}, {len(due):,} {'is' if len(due) == 1 else 'are'} still "
            f"curing. The last {books.settings.target_age}-day result is due on {day(due.max())}."
        )


def listed(title: str, table: pd.DataFrame, formats: Mapping[str, str]) -> Iterator[Part]:
    """One product's single results. Of very many, the page has the latest."""
    if len(table):
        yield Figures.of(title, table.tail(MOST_LISTED).drop(columns="Product"), formats)
    if len(table) > MOST_LISTED:
        yield f"These are the latest {MOST_LISTED} of {len(table):,}. {WORKBOOK} lists them all."


def stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Tables one below the other. If all are empty, the headers stay."""
    every = list(tables)
    return pd.concat([table for table in every if len(table)] or every[:1], ignore_index=True)


def _cell(value: Any, spec: str | None) -> str:
    return day(value) if isinstance(value, pd.Timestamp) else show(value, spec)

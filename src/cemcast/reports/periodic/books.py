"""What a report is made from: a workspace's records for a period. Nothing is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

import pandas as pd

from cemcast.advice.estimating.samples import from_the_mills
from cemcast.advice.safe_target import SafeTarget, safe_target
from cemcast.conformity.period import Period
from cemcast.conformity.samples import judged
from cemcast.errors import InputError
from cemcast.records.columns import KEY
from cemcast.records.repeats import pair_repeats
from cemcast.settings import Settings
from cemcast.wording import day, listing
from cemcast.workspace.folder import Workspace
from cemcast.workspace.store import Store, require_store

EARLIEST, LATEST = date(1900, 1, 1), date(2100, 1, 1)

# Gives the period from --from, --to and today, and the words for what was not given.
Choice = Callable[[date | None, date | None, date], tuple[Period, str]]


@dataclass(frozen=True)
class Books:
    """A period of a plant as it is known on the store's day. `why` tells of a default period.

    `named` holds the products that were asked for, and is empty for all.
    """

    workspace: Workspace
    store: Store
    period: Period
    why: str = ""
    named: tuple[str, ...] = ()

    @cached_property
    def settings(self) -> Settings:
        return self.workspace.settings.following(self.store.former_products)

    @cached_property
    def records_of(self) -> dict[str, pd.DataFrame]:
        """The records of each product that is reported on, repeats included."""
        every = dict(list(self.store.records.groupby("product")))
        cements = [name for name in every if not self.settings.product(name).reference]
        return {name: every[name] for name in self.named or cements if name in every}

    @cached_property
    def repeats(self) -> dict[str, pd.Series]:
        """What `pair_repeats` gives for each of them."""
        return {name: pair_repeats(records) for name, records in self.records_of.items()}

    @cached_property
    def judged(self) -> dict[str, pd.DataFrame]:
        """Their samples of all times, since earlier results tell what is a typing slip."""
        return {name: judged(records) for name, records in self.records_of.items()}

    @cached_property
    def samples(self) -> dict[str, pd.DataFrame]:
        """The period's samples of each product that has any."""
        within = {name: self.period.of(samples) for name, samples in self.judged.items()}
        return {name: samples for name, samples in within.items() if len(samples)}

    @property
    def last_day(self) -> date:
        """The period's last day that has come."""
        return min(self.period.last, self.store.day)

    @cached_property
    def of_the_mills(self) -> dict[str, pd.DataFrame]:
        """The samples of all times whose mean a target is."""
        return {
            name: from_the_mills(own, self.settings.product(name).sample_type, self.settings.target)
            for name, own in self.judged.items()
        }

    @cached_property
    def safe_targets(self) -> dict[str, SafeTarget]:
        """As they stood on the last day."""
        given = self.last_day, self.settings
        return {name: safe_target(self.records_of[name], name, *given) for name in self.samples}

    @cached_property
    def tested(self) -> pd.MultiIndex:
        """The keys of the samples whose final result has come, whether or not it counts."""
        reported, withdrawn = self.store.joined.records, self.store.withdrawn.results
        target = self.settings.target
        came = reported.reindex(columns=[*KEY, target]).dropna(subset=target)
        keys = pd.concat([came[KEY], withdrawn.loc[withdrawn["column"] == target, KEY]])
        return pd.MultiIndex.from_frame(keys)

    def refuse_reference(self) -> None:
        """For a report on what the plant makes."""
        for name in self.named:
            if self.settings.product(name).reference:
                raise InputError(
                    f'--product: "{name}" is the lab\'s reference cement, which has no target or '
                    "limits. `cemcast report uniformity` shows its results."
                )


def open_books(
    workspace: Workspace,
    choose: Choice,
    first: date | None = None,
    last: date | None = None,
    products: Sequence[str] = (),
) -> Books:
    """The books for the days given, or by default for the latest period that has samples."""
    for option, given in ("--from", first), ("--to", last):
        if given and not EARLIEST < given < LATEST:
            raise InputError(f"{option}: no plant has records of {given}. Check the year.")
    if first and first > min(last or LATEST, workspace.day):
        end = f"--to, {last}" if last and first > last else f"today, {workspace.day}"
        raise InputError(f"--from: {first} is after {end}. Give an earlier day.")
    store = require_store(workspace)
    named = tuple(dict.fromkeys(map(store.product_called, products)))
    books = Books(workspace, store, *choose(first, last, workspace.day), named)
    if books.samples:
        return books
    days = [when for own in books.judged.values() for when in own["sampled_at"].agg(["min", "max"])]
    if not (days := [when.date() for when in days if pd.notna(when)]):
        which = listing(named) if named else "a cement"
        raise InputError(f"{workspace.root} holds no sample of {which} by {workspace.day}.")
    if first or last:
        raise InputError(
            f"No sample was taken in {books.period}. The records run from {day(min(days))} to "
            f"{day(max(days))}: choose days within those with --from and --to."
        )
    why = f"the latest with samples, as {books.why} had none"
    whole = choose(None, None, max(days) + timedelta(days=1))[0]
    books = Books(workspace, store, whole, why, named)
    if whole.last <= max(days) and books.samples:
        return books
    return replace(books, period=choose(None, max(days), workspace.day)[0])


def a_month(first: date | None, last: date | None, today: date) -> tuple[Period, str]:
    """The last whole month. A missing end is that of the other end's month."""
    if not (given := first or last):
        return Period.month_of(today.replace(day=1) - timedelta(days=1)), "the last whole month"
    month = Period.month_of(given)
    return Period(first or month.first, last or month.last), ""


def a_year(first: date | None, last: date | None, today: date) -> tuple[Period, str]:
    """The 12 months up to today or to `last`, unless a first day is given."""
    if first:
        return Period(first, last or today), ""
    return Period.year_to(last or today), "" if last else "the last 12 months"

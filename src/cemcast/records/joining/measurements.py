"""The samples, with what other tables measured of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from cemcast.records.columns import CATEGORIES, KNOWN_AT, strength_age, value_columns
from cemcast.records.joining.agreement import disagreement
from cemcast.records.joining.averaging import Batches, JoinedColumn
from cemcast.records.joining.matching import NO_PAIRS, by_day, by_number, keys_of
from cemcast.records.labels import label, with_unit
from cemcast.records.moduli import add_moduli
from cemcast.records.prefixes import with_prefix
from cemcast.records.timeline import age_of, due_on, known_days
from cemcast.settings import FILE_NAME, Settings
from cemcast.wording import listing


@dataclass(frozen=True)
class Measurements:
    """A table without strengths. Its `rows` are in the records' columns, not yet prefixed."""

    name: str  # how messages name the table, such as 'xrf.csv' or 'lab.xlsx, sheet "XRF"'
    rows: pd.DataFrame
    prefix: str | None = None
    days_before: tuple[int, int] | None = None  # None means [0, 0], and allows joining by number


@dataclass(frozen=True)
class Joined:
    """The records with the measurements in them, and what the user should be told."""

    records: pd.DataFrame
    matches: dict[str, int]  # by table name: how many samples found a match
    questions: tuple[str, ...]  # a message for each pair of tables that disagree


@dataclass(frozen=True)
class _Offer:
    """What one table has for the samples, by the records' column."""

    name: str
    numbered: dict[str, JoinedColumn]
    averaged: dict[str, JoinedColumn]
    values: pd.DataFrame  # the two together


def join(records: pd.DataFrame, tables: Sequence[Measurements], settings: Settings) -> Joined:
    """Fill the samples' gaps from the tables, which come in the order of their priority.

    A sample's own value wins, then a row with its number, and then an average. An input on which
    two tables disagree is taken from neither.
    """
    if not tables or records.empty:
        return Joined(records, {table.name: 0 for table in tables}, ())
    samples = records.reset_index(drop=True)
    offers = [_offer(samples, table, settings) for table in tables]
    doubtful, questions = _doubts(samples, offers)
    layers = [*enumerate(o.numbered for o in offers), *enumerate(o.averaged for o in offers)]
    found: dict[str, JoinedColumn] = {}
    for position, layer in layers:
        for column, offered in layer.items():
            if (position, column) not in doubtful:
                found[column] = found.get(column, offered).filled_from(offered)
    joined = _filled(samples, found, settings)
    for prefix in dict.fromkeys(table.prefix for table in tables if table.prefix):
        joined = add_moduli(joined, f"{prefix}_")
    matches = {offer.name: int(offer.values.notna().any(axis=1).sum()) for offer in offers}
    return Joined(joined.set_axis(records.index), matches, questions)


def _offer(samples: pd.DataFrame, table: Measurements, settings: Settings) -> _Offer:
    rows, delays = table.rows.reset_index(drop=True), settings.delays
    columns = [c for c in value_columns(rows) if c not in CATEGORIES and not strength_age(c)]
    ours, theirs = keys_of(samples, rows)
    is_other_material = table.prefix or table.days_before is not None
    numbered = NO_PAIRS if is_other_material else by_number(samples, rows, ours, theirs)
    kept = ["sampled_at", *columns, *(c + KNOWN_AT for c in columns if c + KNOWN_AT in rows)]
    rows = rows[kept].astype({c: float for c in columns if rows[c].dtype.kind in "iu"})
    batches = Batches.of(rows, theirs, numbered["row"], delays)
    numbered = numbered.assign(row=batches.batch[numbered["row"]])
    daily = by_day(ours, theirs.iloc[batches.first], table.days_before or (0, 0))
    daily = daily[~daily["row"].isin(numbered["row"])]

    def averages(pairs: pd.DataFrame) -> dict[str, JoinedColumn]:
        found = {}
        for column in columns if len(pairs) else ():
            name = with_prefix(column, table.prefix, settings)
            due = due_on(samples, age_of(name, delays)).to_numpy()
            found[name] = batches.average(column, pairs, due, delays)
        return found

    by_numbers, by_days = averages(numbered), averages(daily)
    both = by_days | {c: v.filled_from(by_days.get(c, v)) for c, v in by_numbers.items()}
    values = pd.DataFrame({column: found.values for column, found in both.items()})
    return _Offer(table.name, by_numbers, by_days, values)


def _doubts(
    samples: pd.DataFrame, offers: Sequence[_Offer]
) -> tuple[set[tuple[int, str]], tuple[str, ...]]:
    """The inputs that are not to be used, each with its table's position, and the questions.

    The samples' own values settle a dispute, so a table that agrees with them stays in use.
    """
    products = pd.Series(pd.factorize(samples["product"])[0])
    doubtful: set[tuple[int, str]] = set()
    questions = []
    for position, offer in enumerate(offers):
        if found := _disagreements(offer.values, samples, products):
            doubtful |= {(position, column) for column in found}
            questions.append(_question(offer.name, "the samples' own results", found, "that table"))
    trusted = [
        offer.values[[c for c in offer.values if (position, c) not in doubtful]]
        for position, offer in enumerate(offers)
    ]
    for one, other in combinations(range(len(offers)), 2):
        if found := _disagreements(trusted[one], trusted[other], products):
            doubtful |= {(position, column) for column in found for position in (one, other)}
            questions.append(_question(offers[one].name, offers[other].name, found, "either"))
    return doubtful, tuple(questions)


def _disagreements(
    one: pd.DataFrame, other: pd.DataFrame, products: pd.Series
) -> dict[str, tuple[float, float]]:
    found = {c: disagreement(one[c], other[c], c, products) for c in one if c in other}
    return {column: usual for column, usual in found.items() if usual}


def _question(one: str, other: str, found: dict[str, tuple[float, float]], unused: str) -> str:
    inputs = [
        f"{label(c)} ({' against '.join(with_unit(f'{value:.3g}', c) for value in usual)})"
        for c, usual in found.items()
    ]
    return (
        f"{one} and {other} disagree on {listing(inputs)}, so "
        f"{'this is' if len(found) == 1 else 'these are'} not taken from {unused}. If a table is "
        "of another material, such as clinker, give it a [[source]] of its own with "
        f'prefix = "clinker" in {FILE_NAME}.'
    )


def _filled(
    samples: pd.DataFrame, found: dict[str, JoinedColumn], settings: Settings
) -> pd.DataFrame:
    """The samples with their gaps filled, and a `_known_at` for what came after its due day."""
    columns = dict(samples.items())
    for column, joined in found.items():
        if joined.values.isna().all():
            continue
        if column in samples:
            own = JoinedColumn(samples[column], known_days(samples, column, settings.delays))
            joined = own.filled_from(joined)
        columns[column] = joined.values
        due = due_on(samples, age_of(column, settings.delays))
        late = joined.values.notna() & (due < joined.known)
        if late.any() or column + KNOWN_AT in samples:
            columns[column + KNOWN_AT] = pd.Series(joined.known).where(late)
    return pd.DataFrame(columns)

"""A stack's tables are read, and each is found to hold samples or measurements."""

from dataclasses import dataclass, replace
from datetime import date
from itertools import compress

import pandas as pd

from cemcast.records.checks.wrong_columns import refuse_flexural
from cemcast.records.columns import strength_ages
from cemcast.records.exports.export import RawExport
from cemcast.records.exports.habits import Habits
from cemcast.records.exports.kinds import layout_of, makes_samples
from cemcast.records.exports.selection import tables_to_read
from cemcast.records.exports.stacks import Stack
from cemcast.records.findings import RowProblems
from cemcast.records.parsing.sheet_names import mill_of, products_of, refuse_unclear
from cemcast.records.samples.rows import TableReader
from cemcast.settings import Settings


@dataclass(frozen=True)
class ReadTable:
    """A table's rows under their row numbers, each with its `_export` and its `place` there."""

    reader: TableReader
    rows: pd.DataFrame
    makes_samples: bool


@dataclass(frozen=True)
class ReadStack:
    """A stack's tables, the habits that they show, and the sheets that were left out."""

    stack: Stack
    tables: list[ReadTable]
    habits: Habits
    left_out: dict[str, str]
    is_evident: bool  # nothing that other exports show could change what kind its tables are


def read_stack(
    stack: Stack, settings: Settings, habits: Habits, asked_on: date | None = None
) -> ReadStack:
    """Read each table's rows, and tell those that make samples from the measurements.

    With `asked_on`, the rows are analyses that are only asked about. They need no strengths, and
    are of that day if they have no dates.
    """
    source = stack.first.source
    source = source.model_copy(update={"decimal": source.decimal or habits.mark_of(source.name)})
    raw = RawExport(stack.first.name, stack.sheets, source)
    readers, left_out = tables_to_read(raw, settings, habits, are_analyses=asked_on is not None)
    orders = {o for r in readers for dates in r.dates.values() for o in dates.demanded_orders()}
    rows = [reader.read(orders or habits.orders_of(source.name)) for reader in readers]
    if asked_on:
        day = pd.Timestamp(asked_on).as_unit("ns")
        rows = [own if "sampled_at" in own else own.assign(sampled_at=day) for own in rows]
    layouts = [layout_of(reader, own, settings) for reader, own in zip(readers, rows, strict=True)]
    own = habits.plus([Habits(layouts=frozenset(lay for lay in layouts if lay.has_strengths))])
    kinds = [
        makes_samples(r, table, layout, own, settings)
        for r, table, layout in zip(readers, rows, layouts, strict=True)
    ]
    if asked_on and not any(layout.has_strengths for layout in layouts):
        kinds = [True] * len(kinds)

    unnamed = [reader for reader in readers if "product" not in reader.columns]
    products = products_of([reader.sheet for reader in unnamed], source, settings)
    refuse_unclear([r.sheet for r in unnamed if settings.target in r.columns], products, source)
    tables = [
        _named(ReadTable(reader, table, kind), stack, products.get(reader.sheet.name), settings)
        for reader, table, kind in zip(readers, rows, kinds, strict=True)
    ]
    shows = Habits(
        orders=frozenset((source.name, order) for order in orders),
        marks=frozenset((source.name, reader.mark) for reader in readers if reader.mark),
        layouts=frozenset(
            layout.model_copy(update={"is_guess": not own.with_strengths})
            for layout in compress(layouts, kinds)
        ),
    )
    is_evident = source.is_joined or any(layout.has_strengths for layout in layouts)
    return ReadStack(stack, tables, shows, left_out, is_evident)


def undated_tables(raw: RawExport, settings: Settings) -> list[ReadTable] | None:
    """The tables of a file without dates, whose every row is a sample. None if it has dates."""
    readers, _ = tables_to_read(raw, settings, Habits(), undated=True)
    if any(reader.dates for reader in readers):
        return None
    products = products_of([reader.sheet for reader in readers], raw.source, settings)
    stack, tables = Stack({0: raw}), (ReadTable(r, r.read(set()), True) for r in readers)
    return [_named(t, stack, products.get(t.reader.sheet.name), settings) for t in tables]


def _named(table: ReadTable, stack: Stack, product: str | None, settings: Settings) -> ReadTable:
    """The table with its rows' origins, and the product and mill that its sheet's name gives."""
    reader, rows, source = table.reader, table.rows, table.reader.source
    blank = pd.Series(None, rows.index, dtype="str")
    product = product or (source.product if source.names_product else None)
    rows["_is_named"] = rows.get("product", blank).notna().any() or product is not None
    product = product or (source.product if table.makes_samples else "")
    if table.makes_samples and "product" in rows and rows["product"].notna().any():
        unnamed = rows.index[rows["product"].isna()]
        reader.log.append(RowProblems(unnamed, f'blank, so taken as "{product}"', "product"))
    rows["product"] = rows.get("product", blank).fillna(product)
    rows["sample_id"] = rows.get("sample_id", blank)
    if "mill" not in rows and (mill := mill_of(reader.sheet)):
        rows["mill"] = blank.fillna(mill)
    # A sheet of early strengths tells of the same samples as the sheet of final ones beside it.
    rows["_part"] = rows.get("test", blank).fillna(str(settings.target in reader.columns))
    rows["_export"], rows["place"] = stack.origins(reader.sheet, rows.index.to_numpy())
    if not table.makes_samples:
        return replace(table, rows=rows.drop(columns=list(strength_ages(rows))))
    refuse_flexural(rows, {field.column: field for field in reader.results}, settings)
    return table

"""A table's fields. Some headers mean what they do only because of the others."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from cemcast.records.columns import strength, strength_age, strength_ages
from cemcast.records.parsing.fields import (
    BY_CELLS,
    Field,
    HeaderMapper,
    field_of,
    first_filled,
    holds_dates,
    texts,
)
from cemcast.records.parsing.headers import BY_XRD, specimen_number, unit_in, vague_kinds
from cemcast.records.parsing.layout import SheetTable
from cemcast.records.parsing.numbers import parse_number
from cemcast.records.parsing.vocabulary import fold, meaning
from cemcast.records.quantities import CONSTITUENTS
from cemcast.records.samples.per_result import with_tests
from cemcast.records.samples.specimen_columns import with_specimens
from cemcast.settings import IGNORE

Rule = Callable[[list[Field]], dict[str, str]]

_BOGUE = ("c3s", "c2s", "c3a", "c4af")
_CLASSES = {32.5, 42.5, 52.5, 33, 43, 53}  # the numbers that are names of cements


def fields_of(table: SheetTable, mapper: HeaderMapper) -> list[Field]:
    """A field per header, and in a table with a row per result also one per test."""
    fields = [
        field_of(header, table.cells[position], table.place(position), mapper)
        for position, header in table.headers.items()
    ]
    fields = _moved(_with_date(fields, table, mapper), mapper, _amounts, _specimen_numbers)
    columns = {field.column for field in fields}
    # Beside a column of ages, "Strength 1" to "Strength 3" are specimens, if no header goes higher.
    oldest = max(strength_ages(columns).values(), default=0)
    has_ages = bool(columns & {"age", "tested_at"}) and oldest <= 6
    fields = with_tests(with_specimens(fields, mapper, has_ages), table.sheet, mapper)
    tests = with_specimens([field for field in fields if field.is_test], mapper, has_ages=False)
    fields = [*(field for field in fields if not field.is_test), *tests]
    return _moved(fields, mapper, _phases, _ages_like_sizes)


def _moved(fields: list[Field], mapper: HeaderMapper, *rules: Rule) -> list[Field]:
    """Apply rules that give other columns by header, except where the user has had a say."""
    moves = {h: to for rule in rules for h, to in rule(fields).items() if to not in mapper.own}
    return [f if f.is_by_hand else replace(f, column=moves.get(f.header, f.column)) for f in fields]


def _with_date(fields: list[Field], table: SheetTable, mapper: HeaderMapper) -> list[Field]:
    """Add the columns without a header that were mapped, and find a date if no header names it.

    That is a year, a month and a day; or the one unnamed column of dates; or the casting date.
    """
    unnamed = [
        field_of(header, cells, f"{table.sheet.place}, {header}", mapper)
        for position, cells in table.cells.items()
        if position not in table.headers and (header := f"column {xl_col_to_name(position)}")
    ]
    fields = fields + [field for field in unnamed if field.is_by_hand]
    parts = {meaning(f.header, "vague"): f for f in fields if f.is_read or not f.is_by_hand}
    calendar = [parts[part] for part in ("year", "month", "day") if part in parts]
    headers = {field.header for field in calendar} if len(calendar) == 3 else set()
    if any(field.column == "sampled_at" and field.header not in headers for field in fields):
        return fields
    if headers and not holds_dates(calendar[2].cells):
        year, month, day = (texts(field.cells) for field in calendar)
        cells = year.str.replace(r"^(\d\d)$", r"20\1", regex=True) + "-" + month + "-" + day
        dated = {"column": "sampled_at", "rank": BY_CELLS, "cells": cells.astype(object)}
        return [replace(f, **dated) if f.header in headers else f for f in fields]
    nameless = [*unnamed, *(f for f in fields if re.fullmatch(r"Unnamed: \d+|index", f.header))]
    dates = [field for field in nameless if not field.is_by_hand and holds_dates(field.cells)]
    casting = [field for field in fields if field.column == "cast_at"]
    chosen = dates if len(dates) == 1 else sorted(casting, key=lambda field: field.rank)[:1]
    others = [field for field in fields if all(field is not date for date in chosen)]
    return [*(replace(date, column="sampled_at") for date in chosen), *others]


def _amounts(fields: list[Field]) -> dict[str, str]:
    """A "Cement" that is a number is no product. Beside 320 of it, 60 of slag is no share."""
    moves, is_by_mass = {}, False
    for field in fields:
        name = re.sub(r"\s*[(\[,].*", "", field.header)
        if meaning(name, "vague") in ("material", "water"):
            numbers = [parse_number(cell) for cell in first_filled(field.cells)]
            values = [number.value for number in numbers if not np.isnan(number.value)]
            if 2 * len(values) > len(numbers) and not _CLASSES.issuperset(values):
                may_be_kg = name == field.header or "kg" in fold(field.header)
                is_by_mass |= may_be_kg and bool(np.median(values) > 100)
                moves[field.header] = IGNORE
    masses = [
        f for f in fields if is_by_mass and f.column in CONSTITUENTS and not unit_in(f.header)
    ]
    return moves | {field.header: IGNORE for field in masses}


def _specimen_numbers(fields: list[Field]) -> dict[str, str]:
    """Find the column that numbers each sample's specimens, and not the samples themselves."""
    named = [f for f in fields if vague_kinds(f.header) - {"of_code"} == {"specimen"}]
    others = {f.column: f for f in fields if all(f is not field for field in named)}
    for field in named:
        marks = texts(first_filled(field.cells)).dropna()
        count_up = min(map(specimen_number, marks.unique()), default=0) == 1
        if "sample_id" in others:
            is_it = count_up or 2 * marks.nunique() > len(marks)
        else:
            dates = others.get("sampled_at")
            is_it = count_up and dates and first_filled(dates.cells).duplicated().any()
        if is_it:
            return {field.header: "replicate"}
    return {}


def _phases(fields: list[Field]) -> dict[str, str]:
    """Tell phases by XRD from those by Bogue, for which labs use the minerals' names too.

    A mineral's name is XRD's beside a formula for the same phase, and in a table of phases alone.
    """
    columns = {field.header: field.column for field in fields}
    main = {header: column for header, column in columns.items() if column in _BOGUE}
    by_bogue = {h: c for h, c in main.items() if re.search(f"{c}|bogue", fold(h))}
    minerals = {h: BY_XRD[column] for h, column in main.items() if h not in by_bogue}
    has_both = any(main[header] in by_bogue.values() for header in minerals)
    is_alone = not strength_ages(columns.values()) and "sio2" not in columns.values()
    if not (minerals and (has_both or is_alone)):
        return {}
    return minerals | {h: "free_lime" for h in columns if re.fullmatch(r"lime(wt)?%?", fold(h))}


def _ages_like_sizes(fields: list[Field]) -> dict[str, str]:
    """D90 is a strength beside D28, unless there is a D50 too."""
    bare = [field for field in fields if re.fullmatch(r"d\d+", fold(field.header))]
    if any(f.column == "d50" for f in fields) or not any(strength_age(f.column) for f in bare):
        return {}
    return {f.header: strength(int(f.column[1:])) for f in bare if f.column in ("d10", "d90")}

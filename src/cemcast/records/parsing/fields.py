"""Which of a table's columns are read, and as what: by the user's mapping, or else by synonyms."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cemcast.errors import InputError, suggest
from cemcast.records.columns import CATEGORIES, IDENTITY
from cemcast.records.parsing.dates import readings_of, time_of_day
from cemcast.records.parsing.headers import (
    FLEXURAL,
    TIME_OF_DAY,
    Meaning,
    hinted,
    is_ours,
    recognise,
    unit_in,
)
from cemcast.records.parsing.layout import are_filled, is_number, text_of
from cemcast.records.parsing.numbers import parse_number
from cemcast.records.parsing.vocabulary import fold, meaning
from cemcast.records.prefixes import split_prefix
from cemcast.records.quantities import EXTRAS, RESULTS, Quantity, quantity_of
from cemcast.settings import IGNORE, Settings, Source

MIN_FOR_A_PATTERN = 3  # fewer odd cells are slips; this many may be another unit or quantity
MAX_ALL_DIFFERENT = 8  # more codes than this are products only if they recur
BY_HAND = -1000  # added to a rank, so that the user's mapping beats every synonym
BY_CELLS = 1000  # the rank of a vague header, which every synonym beats


@dataclass(frozen=True)
class Field:
    """The cells under one header, or those of one test in a table with a row per result."""

    header: str
    column: str
    rank: int
    cells: pd.Series
    place: str
    is_test: bool = False
    is_own: bool = False  # one of the user's inputs
    specimen_of: str = ""  # for one of several specimens, the header without its number
    tested_age: int | None = None  # for a strength that was tested a day early or late

    @property
    def quantity(self) -> Quantity | None:
        return None if self.is_own and self.column in EXTRAS else quantity_of(self.column)

    @property
    def is_by_hand(self) -> bool:
        return self.rank < BY_HAND / 2

    @property
    def unit(self) -> str | None:
        return unit_in(self.header)

    @property
    def is_read(self) -> bool:
        return self.column != IGNORE and not self.column.startswith(FLEXURAL)

    def first(self, marked: np.ndarray) -> str:
        """The place and the content of the first of some cells, with which an error begins."""
        at = marked.argmax()
        return f"{self.place}, row {self.cells.index[at]}: {self.cells.iloc[at]}"

    def ignored(self) -> Field:
        return replace(self, column=IGNORE)

    def within(self, rows: pd.Index) -> Field:
        return replace(self, cells=self.cells[self.cells.index.isin(rows)])


class HeaderMapper:
    """Gives a header's meaning under one source's settings."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self._exact = source.columns
        self._folded = {fold(name): name for name in settings.inputs if fold(name)}
        self._folded |= {fold(h): column for h, column in source.columns.items() if fold(h)}
        self.own = set(settings.inputs)
        self._prefixes = {f"{own.prefix}_" for own in settings.source if own.prefix} | {"clinker_"}
        self.knows_product = source.names_product
        for header, column in source.columns.items():
            if not (column == IGNORE or column in settings.inputs or is_ours(column)):
                ours = [*IDENTITY, *CATEGORIES, *RESULTS, "residue_45", settings.target, IGNORE]
                raise InputError(
                    f'cemcast.toml, [source.columns]: "{header}" is mapped to "{column}", which '
                    f"is no column. {suggest(column, [*ours, *settings.inputs])} For an input "
                    f"of your own, add [inputs.{column}] with the day on which it is known."
                )

    def __call__(self, header: str) -> Meaning | None:
        plain = re.sub(r" \[\d+\]$", "", header)
        is_joined = split_prefix(plain)[0] in self._prefixes  # as `read` prints it
        usual = Meaning(plain) if plain in self.own or is_joined else recognise(plain)
        is_exact = is_ours(plain) and plain not in EXTRAS
        column = self._exact.get(header) or (None if is_exact else self._mapped(plain))
        if not column:
            if not usual or usual.column in self.own.intersection(EXTRAS):
                return None
            return Meaning(usual.column, usual.rank + BY_HAND * is_exact)
        return Meaning(column, BY_HAND + (usual.rank if usual and usual.column == column else -2))

    def _mapped(self, header: str) -> str | None:
        """The user's column for a header in any case, or with a unit added that fits it."""
        if column := self._folded.get(fold(header)):
            return column
        match = re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", header)
        if not match or not (column := self._folded.get(fold(match[1]))):
            return None
        quantity = None if column in self.own.intersection(EXTRAS) else quantity_of(column)
        unit = meaning(match[2], "units")
        return column if unit and (not quantity or unit in quantity.units) else None


def field_of(header: str, cells: pd.Series, place: str, mapper: HeaderMapper) -> Field:
    """What some cells are, as far as their own header and content tell."""
    hints = [hint for hint in hinted(header) if hint != "product" or not mapper.knows_product]
    found = mapper(header) or _by_cells(hints, cells) or Meaning(IGNORE)
    if found.column == TIME_OF_DAY:  # "Sampling time" may hold dates, times of day or both
        found = _by_cells(["sampled_at"], cells) or found
    elif found.column == "sampled_at":
        found = _by_cells([TIME_OF_DAY], cells) or found
    field = Field(header, found.column, found.rank, cells, place, is_own=found.column in mapper.own)
    if field.column in EXTRAS and not field.is_by_hand and _holds_names(cells):
        return field.ignored()  # a grinding aid's brand
    return field


def _holds_names(cells: pd.Series) -> bool:
    numbers = [parse_number(cell) for cell in first_filled(cells)]
    named = sum(number.unreadable for number in numbers)
    return named >= MIN_FOR_A_PATTERN and all(np.isnan(number.value) for number in numbers)


def first_filled(cells: pd.Series) -> pd.Series:
    """Enough of a column's cells to tell what it holds."""
    return cells[are_filled(cells)].head(200)


def _by_cells(columns: list[str], cells: pd.Series) -> Meaning | None:
    """The first of some columns that most cells fit. "Fineness" may be Blaine or a residue."""
    if columns == ["product"]:  # "Mix" may also number the rows
        codes = first_filled(cells)
        few = 0 if all(text_of(code).isdecimal() for code in codes) else MAX_ALL_DIFFERENT
        is_code = codes.nunique() <= max(few, len(codes) / 2)
        return Meaning("product", BY_CELLS) if is_code and len(codes) else None
    filled = first_filled(cells) if columns else []
    shown = [cell for cell in filled if re.search(r"\d", str(cell))]
    for column in columns:
        if 2 * sum(_fits(cell, column) for cell in shown) > len(shown):
            return Meaning(column, BY_CELLS)
    return None


def _fits(cell: object, column: str) -> bool:
    text = text_of(cell)
    if column == TIME_OF_DAY:
        return time_of_day(cell) is not None
    if column == "blaine":
        number = parse_number(text)
        return number.value > 100 or number.grouped > 100
    return text.isdecimal() if column == "age" else bool(readings_of(text))


def holds_dates(cells: pd.Series) -> bool:
    """Whether most cells are dates, and not merely numbers that Excel could show as dates."""
    filled = first_filled(cells)
    dates = [cell for cell in filled if readings_of(cell) and not is_number(text_of(cell))]
    return 2 * len(dates) > len(filled)


def texts(cells: pd.Series) -> pd.Series:
    """A column as text, blank where it has nothing or only a dash."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    shown = pd.Series([c if isinstance(c, str) else text_of(c) for c in distinct], dtype="str")
    untidy = ~shown.str.fullmatch(r"[A-Za-z0-9][!-^`-~]*")
    shown[untidy] = shown[untidy].map(text_of)
    shown = shown.str.replace(r"^(\d+)[.,]0$", r"\1", regex=True)  # as a spreadsheet shows it
    nothing = shown.str.fullmatch(r"(?i)[-–—]*|n/a|#n/a|null|nan|none")
    return shown.mask(nothing).take(codes).set_axis(cells.index)

"""A lab's own table: finding its columns, reading their numbers, and grouping its rows."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from cemcast.errors import InputError, suggest
from cemcast.records.parsing.vocabulary import spellings
from cemcast.studies.tables.headers import mentions
from cemcast.wording import count, listing

MAX_ROWS = 5000
MAX_INPUTS = 60

Names = str | Sequence[str]  # a list of headers, or the same with commas between them
Assignments = Mapping[str, object] | Names  # the texts are NAME=VALUE

_PAIR = re.compile(r"([^=]+)=([^=,]+)(?:,|$)")
_TRAINING, _TESTING = spellings("studies", "training_row"), spellings("studies", "test_row")


def usable_table(table: pd.DataFrame, min_rows: int = 1, max_rows: int = MAX_ROWS) -> pd.DataFrame:
    """Give the table text headers and rows counted from 0. Refuse a wrong size or twin headers."""
    if len(table) > max_rows:
        raise InputError(
            f"The table has {len(table):,} rows, and this study takes {max_rows:,} at most. "
            "Give it a part of them."
        )
    if len(table) < min_rows:
        raise InputError(
            f"The table has {count(len(table), 'row')}; this study needs {min_rows} or more."
        )
    table = table.rename(columns=str).reset_index(drop=True)
    if (twice := table.columns[table.columns.duplicated()]).size:
        raise InputError(f'Two columns are headed "{twice[0]}". Rename or remove one.')
    return table


def _plain(text: str) -> str:
    return re.sub(r" ?, ?", ",", " ".join(text.casefold().split()))


def _matches(headers: Iterable[str], name: str) -> list[str]:
    """List the headers equal to a name, or else equal but for case, or else starting with it."""
    known, wanted = list(headers), _plain(name)
    return (
        [h for h in known if h == name]
        or [h for h in known if _plain(h) == wanted]
        or [h for h in known if wanted and _plain(h).startswith(wanted)]
    )


def find_column(headers: Iterable[str], name: str, option: str) -> str:
    """Find the header that `name` spells or starts, in any case. `option` is for messages.

    >>> find_column(["Cement (kg)", "Age (day)"], "age", "--age")
    'Age (day)'
    """
    known = list(headers)
    found = _matches(known, name)
    if len(found) == 1:
        return found[0]
    if found:
        listed = " or ".join(f'"{header}"' for header in found)
        raise InputError(f'{option}: "{name}" could be {listed}. Type more of the header.')
    raise InputError(f'{option}: no column starts with "{name}". {suggest(name, known)}')


def find_columns(headers: Iterable[str], names: Names, option: str) -> list[str]:
    """Find the headers for a list of names. A comma separates two names unless a header has it.

    >>> find_columns(["Water", "Strength (MPa, cube)"], "strength (mpa, cube),water", "--targets")
    ['Strength (MPa, cube)', 'Water']
    """
    known = list(headers)
    wanted = split_names(known, names) if isinstance(names, str) else list(names)
    if not wanted:
        raise InputError(f"{option} names no column. {suggest('', known)}")
    return list(dict.fromkeys(find_column(known, name, option) for name in wanted))


def split_names(headers: Sequence[str], text: str) -> list[str]:
    """Cut a text into names at its commas, except at a comma that is part of a header."""
    pieces, names = [piece for piece in text.split(",") if piece.strip()], []
    while pieces:
        joined = (n for n in range(len(pieces), 1, -1) if _matches(headers, ",".join(pieces[:n])))
        taken = next(joined, 1)
        names.append(",".join(pieces[:taken]).strip())
        pieces = pieces[taken:]
    return names


def with_columns(table: pd.DataFrame, headers: Sequence[str]) -> pd.DataFrame:
    """Take the columns with these headers, in any letter case. Refuse a table that lacks one."""
    found = {}
    for header in headers:
        same = [h for h in _matches(table.columns, header) if _plain(h) == _plain(header)]
        if len(same) != 1:
            listed = ", ".join(f'"{name}"' for name in headers)
            raise InputError(f'The table needs one column headed "{header}". It needs: {listed}.')
        found[header] = table[same[0]]
    return pd.DataFrame(found)


def append_columns(table: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Add columns to a table. One of its own with the same header is renamed `<header>_given`."""
    for header in table.columns.intersection(added.columns):
        kept = f"{header}_given"
        while kept in table or kept in added:
            kept += "_given"
        table = table.rename(columns={header: kept})
    return pd.concat([table, added], axis=1)


def assignments(given: Assignments | None, option: str) -> dict[str, object]:
    """Read names and their values from a mapping, or from texts such as "cement=0.9,slag=0.1".

    >>> assignments(["Strength (MPa, cube)=40, slump=80", "age=28"], "--fix")
    {'Strength (MPa, cube)': '40', 'slump': '80', 'age': '28'}
    """
    if isinstance(given, Mapping):
        return dict(given)
    text = given if isinstance(given, str) else ",".join(given or [])
    if re.search(r"=\s*-?\d+,\d+\s*([,:]|$)", text) or _PAIR.sub("", text).strip():
        raise InputError(
            f'{option}: can\'t read "{text}". Write NAME=VALUE, with a point for decimals and a '
            "comma before the next name."
        )
    return {name.strip(): value.strip() for name, value in _PAIR.findall(text)}


def number(value: object, what: str) -> float:
    """Read one finite number that the user gave. `what` names it if it is refused."""
    found = to_floats(pd.Series([value])).iloc[0]
    if np.isnan(found):
        raise InputError(f'{what}: "{value}" is not a number. Write decimals with a point.')
    return float(found)


def blank(cells: pd.Series) -> pd.Series:
    """Mark the cells that hold nothing, or only spaces."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.isna()
    return cells.isna() | cells.astype(str).str.strip().eq("")


def to_floats(cells: pd.Series) -> pd.Series:
    """Turn cells into floats, with NaN for whatever is not a finite number."""
    if cells.dtype.kind in "mM":
        return pd.Series(np.nan, index=cells.index, name=cells.name)
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    return values.where(np.isfinite(values))


def numbers(table: pd.DataFrame, column: str) -> pd.Series:
    """Read a column as floats, with NaN for a blank cell. Any other text is refused."""
    values = to_floats(table[column])
    if (bad := values.isna() & ~blank(table[column])).any():
        row = bad.idxmax()
        raise InputError(
            f'{place(column, row)}: "{table[column][row]}" is not a number. '
            "Correct the cell or leave it blank."
        )
    return values


def place(column: str, row: int) -> str:
    """Say where a cell is, for a message. `row` is its label in a table from `usable_table`."""
    return f'Column "{column}", data row {row + 1}'


def split_column(table: pd.DataFrame) -> str | None:
    """The column that marks rows as "train" or "test", if there is one."""
    for column in table.columns:
        marks = level_keys(table[column][~blank(table[column])])
        if len(marks) and marks.isin(_TRAINING + _TESTING).all():
            return column
    return None


def marked_as_test(table: pd.DataFrame) -> np.ndarray:
    """Which rows the table itself sets aside for testing."""
    column = split_column(table)
    if column is None:
        return np.zeros(len(table), dtype=bool)
    return level_keys(table[column]).isin(_TESTING).to_numpy()


def level_keys(cells: pd.Series) -> pd.Series:
    """Make text cells equal wherever they differ only in case or spacing."""
    return single_spaced(cells).str.casefold()


def single_spaced(cells: pd.Series) -> pd.Series:
    return cells.astype(str).str.replace(r"\s+", " ", regex=True).str.strip()


def age_column(table: pd.DataFrame, named: str | None, among: Iterable[str]) -> str | None:
    """Find the column that `--age` names, or else the one of `among` that is headed as an age."""
    if named:
        return find_column(table.columns, named, "--age")
    found = [c for c in among if mentions(c, "age") and _starts_with_digits(table[c])]
    if len(found) > 1:
        listed = listing([f'"{column}"' for column in found])
        raise InputError(f"{listed} are headed as ages. Name the specimen's age with --age.")
    return found[0] if found else None


def _starts_with_digits(cells: pd.Series) -> bool:
    """Tell whether a cell starts with a digit. An age of "7 days" is then found, and refused."""
    return bool(cells.astype(str).str.match(r"\s*\d").any())


def mix_numbers(table: pd.DataFrame, inputs: Iterable[str], age: str | None = None) -> np.ndarray:
    """Number the mixes: rows whose inputs differ only in age, or not at all, get the same number.

    Such rows must share a fold: a model that has seen a mix at 7 days nearly knows it at 28.

    >>> table = pd.DataFrame({"water": [180, 180, 160], "age": [7, 28, 7]})
    >>> mix_numbers(table, ["water", "age"], "age")
    array([0, 0, 1])
    """
    mix_columns = [column for column in inputs if column != age]
    if not mix_columns:
        return mix_numbers(table, [age]) if age else np.arange(len(table))
    return table.groupby(mix_columns, dropna=False, sort=False).ngroup().to_numpy()

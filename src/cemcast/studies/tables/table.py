"""A lab's own table: finding its columns and reading their cells."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.parsing.vocabulary import spellings
from cemcast.studies.tables.headers import headed_as, short
from cemcast.wording import count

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
    raise InputError(f'{option}: no column starts with "{name}". {choices(known, name)}')


def choices(headers: Sequence[str], typed: str = "") -> str:
    """List the columns that there are, after the one that `typed` may be a slip for."""
    close = get_close_matches(typed, headers, n=1, cutoff=0.8)
    guess = f'Did you mean "{close[0]}"? ' if close else ""
    return f"{guess}Choose from: {'; '.join(map(short, headers))}."


def column_for(table: pd.DataFrame, role: str, named: str | None, option: str) -> str | None:
    """Find the column that an option names, or else the only one whose header has this meaning."""
    if named:
        return find_column(table.columns, named, option)
    headers = headed_as(role, table.columns)
    if len(headers) > 1:
        raise InputError(f"Say which column is meant with {option}. {choices(headers)}")
    return headers[0] if headers else None


def find_columns(headers: Iterable[str], names: Names, option: str) -> list[str]:
    """Find the headers for a list of names. A comma separates two names unless a header has it.

    >>> find_columns(["Water", "Strength (MPa, cube)"], "strength (mpa, cube),water", "--targets")
    ['Strength (MPa, cube)', 'Water']
    """
    known = list(headers)
    wanted = split_names(known, names) if isinstance(names, str) else list(names)
    if not wanted:
        raise InputError(f"{option} names no column. {choices(known)}")
    return list(dict.fromkeys(find_column(known, name, option) for name in wanted))


def count_named(names: Iterable[Names | None], headers: Sequence[str]) -> int:
    """Count the names, each one or a list as an option takes it, that fit one of these headers."""
    lists = (split_names(headers, n) if isinstance(n, str) else n or [] for n in names)
    return sum(bool(_matches(headers, name)) for each in lists for name in each)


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
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    return pd.Series(np.where(np.isfinite(values), values, np.nan), cells.index, name=cells.name)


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
    for column in table.select_dtypes(exclude="number"):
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


def is_text(cells: pd.Series) -> bool:
    """Tell whether most filled cells are text. If not, `numbers` refuses any text as a typo."""
    return cells.dtype.kind not in "fiu" and to_floats(cells).count() < (~blank(cells)).sum() / 2


def last_digit(values: np.ndarray) -> np.ndarray:
    """Give the place of each value's last decimal, or 1 for a whole number.

    >>> last_digit(np.array([310, 312.4, 0.45])).tolist()
    [1.0, 0.1, 0.01]
    """
    places = np.full(values.shape, 1e-9)
    for decimals in range(8, -1, -1):
        is_round = np.isclose(values, values.round(decimals), rtol=1e-12, atol=0)
        places[is_round] = 1 / 10**decimals
    return places

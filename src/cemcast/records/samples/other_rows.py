"""The rows of a table that are no samples: averages, repeated headers, or another table."""

import re
from collections.abc import Iterable

import pandas as pd

from cemcast.errors import InputError
from cemcast.records.findings import RowProblems
from cemcast.records.parsing.dates import DateColumn
from cemcast.records.parsing.fields import HeaderMapper
from cemcast.records.parsing.layout import SheetTable, are_filled, text_of
from cemcast.records.parsing.sheet_names import is_cement
from cemcast.records.parsing.vocabulary import fold, words
from cemcast.records.products import strength_class


def are_summaries(rows: pd.DataFrame) -> pd.Series:
    """Rows labelled "Average" or the like, which may have a date all the same."""
    found = pd.Series(False, rows.index)
    for column in {"sample_id", "product", "mill"}.intersection(rows.columns):
        coded = rows[column].str.contains(r"\d") & ~rows[column].str.contains(r"\D \D+\d{4}$")
        labelled = rows[column].isin(filter(_is_summary, rows[column][~coded].dropna().unique()))
        if column == "product":  # one may be called "Max", but then its samples have numbers
            labelled &= "sample_id" in rows and rows["sample_id"].isna()
        found |= labelled
    return found


def _is_summary(text: str) -> bool:
    """Whether a label is like "Average" or "Average March 2024". The sample "SD-A" is not."""
    found = words(text[:200], "cells", "months")
    is_known = all(word.table or word.meaning.isdecimal() for word in found)
    return is_known and any(word.meaning == "summary" for word in found)


def are_footers(table: SheetTable, dates: DateColumn) -> pd.Series:
    """Rows whose date is part of a remark: "Average to 31/03/2024", "Printed on 01/04/2024"."""
    cells = dates.cells.astype("str")
    worded = cells[cells.str.contains(r"^[^\d ]\D")]
    labels = worded.str.replace(r"\d.*", "", regex=True)
    found = {label: words(label[:200], "cells", "months") for label in labels.unique()}
    summaries = [label for label, ws in found.items() if any(w.meaning == "summary" for w in ws)]
    remarks = [label for label, ws in found.items() if not all(word.table for word in ws)]
    is_alone = ~worded.index.isin(_filled(table.cells.loc[worded.index], 2).index)
    footers = labels.isin(summaries) | (labels.isin(remarks) & is_alone)
    return footers.reindex(cells.index, fill_value=False)


def may_be_sample(cells: Iterable[object]) -> bool:
    """Whether a row has numbers, and is neither a row of averages nor a repeated header."""
    shown = [text for cell in cells if (text := text_of(cell))]
    numbers = [text for text in shown if re.fullmatch(r"[-+]?[\d.,]*[1-9][\d.,]*", text)]
    labels = {
        word.meaning for text in shown[:3] for word in words(text[:200], "cells") if word.table
    }
    return bool(numbers) and "summary" not in labels


def refuse_second_table(
    table: SheetTable, dated: pd.Series, mapper: HeaderMapper, has_products: bool
) -> None:
    """Refuse samples below another set of headers, or below a line that names another product."""
    among = ~dated & dated[::-1].cummax()[::-1]
    for row, *cells in _filled(table.cells[among], 1).itertuples(name=None):
        shown = {at: text for at, cell in enumerate(cells) if (text := text_of(cell))}
        named = {at: found for at, text in shown.items() if (found := mapper(text))}
        moved = [
            at
            for at, found in named.items()
            if fold(shown[at]) not in fold(header := table.headers.get(at, ""))
            and found.column != getattr(mapper(header), "column", None)
        ]
        if len(named) > 1 and moved:
            raise InputError(
                f'{table.sheet.place}, row {row}: a table with other headers ("{shown[moved[0]]}") '
                "starts here. Give each table a sheet or file of its own."
            )
        name = " ".join(shown.values())
        if len(shown) == 1 and not has_products and _names_another_cement(name, table):
            raise InputError(
                f'{table.sheet.place}, row {row}: "{name}" seems to start another product\'s '
                "samples. Add a product column, or give each product a sheet named after it."
            )


def _names_another_cement(line: str, table: SheetTable) -> bool:
    """Whether a line names a cement, and is neither a remark nor the title repeated."""
    if len(line) > 25 or not is_cement(line) or not (line.isupper() or strength_class(line)):
        return False
    above = table.sheet.cells.loc[: table.cells.index[0] - 1]
    return line not in map(text_of, above.to_numpy().ravel())


def undated_samples(
    table: SheetTable, dated: pd.Series, dates: DateColumn, numbers: pd.Series | None
) -> RowProblems:
    """The log of rows that have results but no date. If most rows are so, the file is refused."""
    others = _filled(table.cells[~dated], 2).itertuples(name=None)
    lost = [row for row, *cells in others if may_be_sample(cells)]
    foot = dated[::-1].idxmax() if dated.any() else float("inf")  # unlabelled averages lie below
    faulty = [row for row in lost if row < foot or re.search(r"\d", text_of(dates.cells[row]))]
    if len(faulty) > dated.sum():
        raise InputError(
            f'{dates.place}, row {faulty[0]}: "{text_of(dates.cells[faulty[0]])}" is no date, and '
            "neither is most of the column. Give every sample a date; if they have one, set its "
            'pattern, such as date_format = "%d%m%Y", under [[source]] in cemcast.toml.'
        )
    given = pd.Series(index=lost, dtype=object) if numbers is None else numbers.reindex(lost)
    names = (f"sample {text_of(n)}" if pd.notna(n) and text_of(n) else "the row" for n in given)
    problems = [f"no date that can be read, so {name} is left out" for name in names]
    return RowProblems(lost, pd.Series(problems, lost, dtype="str"), "sampled_at", dates.cells)


def _filled(cells: pd.DataFrame, at_least: int) -> pd.DataFrame:
    """The rows with at least so many filled cells."""
    return cells[are_filled(cells).sum(axis=1) >= at_least]

"""Which sheets hold samples, and what to tell the user when none does."""

from collections.abc import Sequence

import pandas as pd

from cemcast.errors import InputError
from cemcast.records.findings import findings
from cemcast.records.parsing.fields import HeaderMapper
from cemcast.records.parsing.layout import find_table, first_rows
from cemcast.records.parsing.sheet_names import is_aside
from cemcast.records.samples.rows import TableReader
from cemcast.records.sources.sheets import Sheet
from cemcast.settings import IGNORE, Settings, Source


def sample_tables(
    name: str, sheets: Sequence[Sheet], source: Source, settings: Settings, undated: bool
) -> tuple[list[TableReader], pd.DataFrame]:
    """The tables of samples, and a line in the log for each other one with results."""
    mapper = HeaderMapper(source, settings)
    sheets = [sheet for sheet in sheets if source.sheets.get(sheet.name) != IGNORE]
    found = [
        TableReader(t, mapper, source, settings) for s in sheets if (t := find_table(s, mapper))
    ]
    dated = [table for table in found if "sampled_at" in table.columns]
    usable = [table for table in dated if table.results or table.is_long]
    if undated and not usable:
        usable = [table for table in found if settings.target in table.columns]
    elif not dated or (not usable and any(table.results for table in found)):
        raise _lacking(name, "the sampling date", "sampled_at", found, sheets)
    if not any(settings.target in t.columns or _may_get_target(t, settings) for t in usable):
        what = f"the {settings.target_age}-day compressive strength"
        raise _lacking(name, what, settings.target, usable or found, sheets)
    log = [(t, "no date column") for t in found if t not in usable and len(t.results) > 1]
    aside = [t for t in usable if is_aside(t.sheet) and t.sheet.name not in source.sheets]
    if any(settings.target in table.columns for table in usable if table not in aside):
        usable = [table for table in usable if table not in aside]
        log += [(table, "named as a summary or notes") for table in aside]
    places = pd.DataFrame({"place": [table.sheet.place for table, _ in log]})
    return usable, findings(places, [f"{why}, so the sheet is left out" for _, why in log])


def _may_get_target(table: TableReader, settings: Settings) -> bool:
    """Whether this table has a row per result and may be too young to name the target yet."""
    if not table.is_long:
        return False
    dates = [readings for readings in table.dates["sampled_at"].readings if readings]
    days = {min(readings.values()).date() for readings in dates}
    return not days or (bool(table.results) and len(days) <= 2 * settings.target_age)


def _lacking(
    name: str, what: str, column: str, tables: Sequence[TableReader], sheets: Sequence[Sheet]
) -> InputError:
    if table := max(tables, key=lambda table: len(table.fields), default=None):
        place, headers = table.sheet.place, [field.header for field in table.all_fields]
    else:
        rows = [row for sheet in sheets for row in first_rows(sheet).values()]
        place, headers = name, [text for row in rows[:1] for text in row if text]
    if not headers:
        return InputError(f"{name}: the file is empty. Export the records again.")
    listed = ", ".join(f'"{header[:40]}"' for header in headers[:40])
    return InputError(
        f"{place}: no column is recognised as {what}. The headers are {listed}. Add the column, "
        f'or name it under [source.columns] in cemcast.toml, as in "its header" = "{column}".'
    )

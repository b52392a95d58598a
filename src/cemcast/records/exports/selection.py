"""Which sheets hold samples or measurements, and what to tell the user when none does."""

from collections.abc import Sequence

from cemcast.errors import InputError
from cemcast.records.columns import strength_age
from cemcast.records.exports.export import RawExport
from cemcast.records.exports.habits import Habits
from cemcast.records.exports.kinds import may_get_target, may_lack_target
from cemcast.records.parsing.fields import HeaderMapper
from cemcast.records.parsing.headers import names_strength
from cemcast.records.parsing.layout import find_table, first_rows
from cemcast.records.parsing.sheet_names import is_aside
from cemcast.records.samples.rows import TableReader
from cemcast.records.sources.sheets import Sheet
from cemcast.settings import IGNORE, Settings


def tables_to_read(
    raw: RawExport,
    settings: Settings,
    habits: Habits,
    undated: bool = False,
    are_analyses: bool = False,
) -> tuple[list[TableReader], dict[str, str]]:
    """The tables to read, and by name each other sheet with results and why it is left out.

    With `undated`, a file needs no dates. With `are_analyses`, it needs no strengths either.
    """
    name, sheets, source = raw.name, raw.sheets, raw.source
    mapper = HeaderMapper(source, settings)
    sheets = [sheet for sheet in sheets if source.sheets.get(sheet.name) != IGNORE]
    tables = [table for sheet in sheets if (table := find_table(sheet, mapper))]
    unlisted = [table.sheet for table in tables if table.sheet.name not in source.sheets]
    hidden = [sheet.name for sheet in unlisted if sheet.is_hidden]
    found = [TableReader(t, mapper, source, settings) for t in tables if t.sheet.name not in hidden]
    if hidden and not any(table.results or table.is_long for table in found):
        raise InputError(
            f'{name}: its sheet "{hidden[0]}" is hidden, and no other has results. Unhide it, or '
            "set its product under [source.sheets] in cemcast.toml."
        )
    dated = [table for table in found if "sampled_at" in table.columns]
    usable = [table for table in dated if table.results or table.is_long]
    if are_analyses:
        if not (usable := usable or [table for table in found if table.results]):
            raise _lacking(name, "a result such as Blaine fineness", "blaine", found, sheets)
    elif undated and not usable:
        usable = [table for table in found if settings.target in table.columns]
    elif not dated or (not usable and any(table.results for table in found)):
        raise _lacking(name, "the sampling date", "sampled_at", found, sheets)
    has_target = are_analyses or any(
        settings.target in t.columns or may_get_target(t, settings) for t in usable
    )
    if not (has_target or (usable and all(may_lack_target(t, habits, settings) for t in usable))):
        what = f"the {settings.target_age}-day compressive strength"
        raise _lacking(name, what, settings.target, usable or found, sheets)
    log = [(t, "no date column") for t in found if t not in usable and len(t.results) > 1]
    aside = [t for t in usable if is_aside(t.sheet) and t.sheet.name not in source.sheets]
    if any(settings.target in table.columns for table in usable if table not in aside):
        usable = [table for table in usable if table not in aside]
        log += [(table, "named as a summary or notes") for table in aside]
    reasons = dict.fromkeys(hidden, "hidden") | {table.sheet.name: why for table, why in log}
    return usable, {sheet: f"{why}, so the sheet is left out" for sheet, why in reasons.items()}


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
    joined = " A table without strengths is joined to the samples of a file in the same folder."
    if strength_age(column) and (ageless := list(filter(names_strength, headers))):
        return InputError(
            f'{place}: "{ageless[0]}" states no age. The headers are {listed}. Under '
            '[source.columns] in cemcast.toml, map the column of ages, as in "its header" = "age"; '
            f'or, if all are of one age, set "{ageless[0]}" = "{column}".'
        )
    return InputError(
        f"{place}: no column is recognised as {what}. The headers are {listed}. Name it under "
        f'[source.columns] in cemcast.toml, as in "its header" = "{column}".'
        + (joined if strength_age(column) else "")
    )

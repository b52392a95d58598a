"""What a sheet's name says about rows that have no product or mill column."""

import re
from collections.abc import Sequence

from cemcast.errors import InputError
from cemcast.records.headers import recognise
from cemcast.records.products import product_key, strength_class
from cemcast.records.sheets import Sheet
from cemcast.records.vocabulary import words
from cemcast.settings import Settings, Source

_YEAR = re.compile(r"[\s_(-]*(?<![\d.,])(?:19|20)\d\d(?!\d)[\s_)-]*")


def mill_of(sheet: Sheet) -> str | None:
    """The 2 of "Mill 2"."""
    match = re.fullmatch(r"(\D+?)[\s_-]*(\d{1,2})", _without_year(sheet))
    named = match and recognise(match[1])
    return match[2] if match and named and named.column == "mill" else None


def products_of(sheets: Sequence[Sheet], source: Source, settings: Settings) -> dict[str, str]:
    """The sheets that have a product of their own: one set for them, or the cement in their name.

    Several sheets with names that may or may not be products are refused.
    """
    configured = {product_key(name) for name in settings.products}
    names = {s.name: _without_year(s) for s in sheets if s.name not in source.sheets}
    cements = {n for n in names.values() if product_key(n) in configured or _is_cement(n)}
    unclear = [
        sheet
        for sheet in sheets
        if (name := names.get(sheet.name)) and name not in cements
        if not _is_plain(name) and not mill_of(sheet)
    ]
    several = len({product_key(names[sheet.name]) for sheet in unclear} | cements) > 1
    if unclear and several and "product" not in source.model_fields_set:
        name = unclear[0].name
        raise InputError(
            f'{unclear[0].place}: it has no product column, and "{name}" may or may not name a '
            f'product. Under [source.sheets] in cemcast.toml, set "{name}" to its product or to '
            '"ignore"; or, if all sheets hold one cement, set product under [[source]].'
        )
    return {sheet: name for sheet, name in names.items() if name in cements} | source.sheets


def _without_year(sheet: Sheet) -> str:
    return _YEAR.sub(" ", sheet.name).strip()


def _is_cement(name: str) -> bool:
    return bool(strength_class(name)) or any(
        w.meaning == "cement" and w.table for w in words(name, "sheets")[:1]
    )


def _is_plain(name: str) -> bool:
    return all(word.table or word.meaning.isdecimal() for word in words(name, "sheets", "months"))

"""What a sheet's name says about rows that have no product or mill column."""

import re
from collections.abc import Mapping, Sequence

from cemcast.errors import InputError
from cemcast.records.parsing.headers import recognise
from cemcast.records.parsing.vocabulary import words
from cemcast.records.products import strength_class
from cemcast.records.sources.sheets import Sheet
from cemcast.settings import Settings, Source, product_key

_YEAR = re.compile(r"[\s_(-]*(?<![\d.,])(?:19|20)\d\d(?!\d)[\s_)-]*")


def mill_of(sheet: Sheet) -> str | None:
    """The mill that a sheet's name gives, such as "2" for "Mill 2"."""
    match = re.fullmatch(r"(\D+?)[\s_-]*(\d{1,2})", _without_year(sheet))
    named = match and recognise(match[1])
    return match[2] if match and named and named.column == "mill" else None


def is_aside(sheet: Sheet) -> bool:
    """Whether the name says that the sheet holds summaries or notes."""
    return any(word.meaning == "aside" and word.table for word in words(sheet.name, "sheets"))


def products_of(sheets: Sequence[Sheet], source: Source, settings: Settings) -> dict[str, str]:
    """The sheets with a product of their own: one set for them, or the cement in their name."""
    configured = {product_key(name) for name in settings.products}
    names = {sheet.name: _without_year(sheet) for sheet in sheets}
    cements = {s: n for s, n in names.items() if product_key(n) in configured or is_cement(n)}
    return cements | source.sheets


def refuse_unclear(sheets: Sequence[Sheet], products: Mapping[str, str], source: Source) -> None:
    """Refuse to pool sheets of results whose different names may be different products."""
    names = {product_key(_without_year(sheet)) for sheet in sheets}
    if len(names) < 2 or source.names_product:
        return
    for sheet in sheets:
        if not (sheet.name in products or _is_plain(sheet.name) or mill_of(sheet)):
            raise InputError(
                f'{sheet.place}: it has no product column, and "{sheet.name}" may or may not name '
                f'a product. Under [source.sheets] in cemcast.toml, set "{sheet.name}" to its '
                'product or to "ignore"; or, if all sheets hold one cement, set product under '
                "[[source]]."
            )


def _without_year(sheet: Sheet) -> str:
    return _YEAR.sub(" ", sheet.name).strip()


def is_cement(name: str) -> bool:
    """Whether a name is a cement's: it states a class, or starts as "CEM II" and "OPC 53" do."""
    starts_so = any(word.table and word.meaning == "cement" for word in words(name, "sheets")[:1])
    return starts_so or strength_class(name) is not None


def _is_plain(name: str) -> bool:
    return all(word.table or word.meaning.isdecimal() for word in words(name, "sheets", "months"))

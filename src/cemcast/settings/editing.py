"""Single settings in the text of `cemcast.toml`, read and changed with its comments kept."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from itertools import chain
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from cemcast.errors import InputError
from cemcast.settings.plant import FILE_NAME
from cemcast.settings.products import product_key, specified

type Place = tuple[str | int, ...]  # such as ("products", "CEM I", "spec", "28", "lower")


def value_at(given: Mapping[str, Any], place: Place) -> Any:
    """What the file's tables hold at a place, or None."""
    found: Any = given
    for key in _as_spelt(given, place):
        if (found := _child(found, key)) is None:
            break
    return found


def edited(text: str, changes: Mapping[Place, Any]) -> str:
    """The text with each value at its place. None removes a setting, or a table.

    >>> edited("seed = 1  # lucky", {("seed",): 2})
    'seed = 2  # lucky'
    """
    lines = text.replace("\r\n", "\n")
    for place, value in changes.items():
        expected, document = tomllib.loads(lines), tomlkit.parse(lines)
        spelt = _as_spelt(expected, place)
        for tables in expected, document:
            _put(tables, spelt, value)
        texts = chain([document.as_string()], _with_dotted_key(lines, spelt, value))
        if value is None:
            texts = chain(_without_table(lines, expected, spelt), texts)
        if (right := next((text for text in texts if _says(text, expected)), None)) is None:
            raise InputError(
                f"{FILE_NAME}, {name_of(place)}: the file is laid out in a way that can't be "
                "changed from here. Make this change in the file itself."
            )
        lines = right
    return lines.replace("\n", "\r\n") if "\r\n" in text else lines


def name_of(place: Place) -> str:
    """A place as the file would write it.

    >>> name_of(("products", "CEM I", "spec", "28", "lower"))
    'products."CEM I".spec.28.lower'
    """
    return tomlkit.key([key for key in place if isinstance(key, str)]).as_string()


def as_written(value: Any) -> str:
    """A value as the file would write it."""
    # TOML writes texts, numbers and lists as JSON does, but for one control character.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")


def _as_spelt(given: Mapping[str, Any], place: Place) -> Place:
    """The place under the keys that the file has for it: `strength_28d` may stand for `28`."""
    spelt: list[str | int] = []
    table: Any = given
    for depth, key in enumerate(place):
        if isinstance(key, int) and not isinstance(table, list):
            continue  # a single [source] is the first of them
        if isinstance(table, Mapping) and key not in table:
            meant = _meaning(place[:depth], str(key))
            key = next((own for own in table if _meaning(place[:depth], own) == meant), key)
        spelt.append(key)
        table = _child(table, key)
    return tuple(spelt)


def _meaning(above: Place, key: str) -> str | int:
    match above:
        case ("products",):
            return product_key(key)
        case ("products", _, "spec"):
            return specified(key)
        case ("products", _, "levers"):
            return key.strip().casefold()
    return key


def _child(table: Any, key: str | int) -> Any:
    if isinstance(table, list) and isinstance(key, int):
        return table[key] if key < len(table) else None
    return table.get(key) if isinstance(table, Mapping) else None


def _put(tables: MutableMapping, place: Place, value: Any) -> None:
    table: Any = tables
    while len(place) > 1 and (child := _child(table, place[0])) is not None:
        table, place = child, place[1:]
    if value is None:
        if len(place) == 1:
            table.pop(place[0], None)
        return
    for key in reversed(place[1:]):
        value = {key: value}
    table[place[0]] = _inline(value) if isinstance(table, InlineTable) else value


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(own) for key, own in value.items()})
    return table


def _with_dotted_key(text: str, place: Place, value: Any) -> Iterator[str]:
    """The text with a line such as `spec.7.lower = 30` under each table's header in turn."""
    for header in re.finditer(r"^[ \t]*\[.*\n", text, re.MULTILINE):
        for depth in range(1, len(place)):
            line = f"{name_of(place[depth:])} = {as_written(value)}\n"
            yield text[: header.end()] + line + text[header.end() :]


def _without_table(text: str, expected: Mapping[str, Any], place: Place) -> Iterator[str]:
    """The text without a table's lines. tomlkit would take the comments below it along."""
    for table in re.finditer(r"^[ \t]*\[.*(\n[ \t]*[^\[\s].*|\n[ \t]*$)*\n?", text, re.MULTILINE):
        kept = re.findall(r"^[ \t]*#.*\n?|^\n", table[0], re.MULTILINE)
        shorter = text[: table.start()] + "".join(kept) + text[table.end() :]
        if _says(shorter, expected) and value_at(tomllib.loads(shorter), place) is None:
            yield shorter


def _says(text: str, expected: Mapping[str, Any]) -> bool:
    """tomlkit misplaces a new table among dotted keys, so the standard reader has the last word."""
    try:
        return _filled(tomllib.loads(text)) == _filled(expected)
    except tomllib.TOMLDecodeError:
        return False


def _filled(given: Any) -> Any:
    if not isinstance(given, Mapping):
        return given
    return {key: own for key, value in given.items() if (own := _filled(value)) != {}}

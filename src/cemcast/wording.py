"""Counts, days, chances and lists as they read inside a sentence."""

from collections.abc import Sequence
from datetime import date


def count(number: int, noun: str) -> str:
    """A number with its noun, as in "1 sample" and "1,200 samples"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def day(when: date, today: date | None = None) -> str:
    """A day, with its year unless it is within half a year of today.

    >>> day(date(2023, 12, 5), today=date(2024, 1, 9)), day(date(2023, 12, 5))
    ('5 Dec', '5 Dec 2023')
    """
    near = today and abs(today.toordinal() - when.toordinal()) < 183
    return f"{when.day} {when:%b}" + ("" if near else f" {when.year}")


def ago(when: date, today: date) -> str:
    days = today.toordinal() - when.toordinal()
    return {0: "today", 1: "yesterday"}.get(days, f"{days:,} days ago")


def chance(share: float) -> str:
    """A chance that never claims certainty.

    >>> chance(0.001), chance(0.25), chance(0.999)
    ('<1%', '25%', '>99%')
    """
    return "<1%" if share < 0.01 else ">99%" if share > 0.99 else f"{share:.0%}"


def signed(mpa: float, digits: int = 1) -> str:
    return f"{mpa:+z.{digits}f}".replace("-", "−")


def listing(names: Sequence[str], most: int = 4) -> str:
    """Names joined by commas and "and". Two or more past the first `most` are only counted.

    >>> listing(["a", "b", "c"]), listing(["a", "b", "c"], most=1)
    ('a, b and c', 'a and 2 more')
    """
    rest = len(names) - most
    *first, last = [*names[:most], f"{rest} more"] if rest > 1 else names
    return f"{', '.join(first)} and {last}" if first else last


def capital(text: str) -> str:
    """Text that starts a sentence. A formula such as SO3 keeps its case."""
    return text[:1].upper() + text[1:]


def mill_name(mill: str) -> str:
    """A mill as it reads inside a sentence.

    >>> mill_name("2"), mill_name("Mill 2"), mill_name("")
    ('mill 2', 'Mill 2', '')
    """
    return f"mill {mill}" if mill and "mill" not in mill.casefold() else mill

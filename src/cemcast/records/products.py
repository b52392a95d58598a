"""Product names: one spelling for each, and what a name says about its cement."""

import re

import pandas as pd

from cemcast.settings import product_key


def one_spelling(names: pd.Series) -> pd.Series:
    """Spell each product as it first appears."""
    chosen: dict[str, str] = {}
    spellings = names.unique()
    return names.map({n: chosen.setdefault(product_key(n), n) for n in spellings}).astype("str")


def strength_class(name: str) -> float | None:
    """The strength class in MPa that a name states.

    >>> strength_class("CEM II/A-L 42,5 R"), strength_class("CPN50")
    (42.5, None)
    """
    stated = set(re.findall(r"(?<!\d)([345]2)[.,]5(?!\d)", name))
    return int(stated.pop()) + 0.5 if len(stated) == 1 else None

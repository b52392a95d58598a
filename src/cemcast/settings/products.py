"""A product's name, its aims, its limits and its levers."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Self

from pydantic import NonNegativeInt, PositiveFloat, field_validator, model_validator

from cemcast.errors import suggest
from cemcast.settings.section import Section

SPECIFIED = (  # what `spec` may limit, besides strengths and sieve residues
    *("initial_set", "final_set", "soundness", "so3", "loi", "insoluble", "chloride"),
    *("mgo", "free_lime", "na2o_eq", "c3a", "blaine"),
)

# Cyrillic letters that look Latin, and are typed for them: СаО for CaO.
LOOKALIKES = str.maketrans("авсекмнорхтіı", "abcekmhopxtii")


@lru_cache(maxsize=4096)
def product_key(name: str) -> str:
    """The same text for every spelling of one product.

    >>> product_key("CEM I 42,5 R") == product_key("cem i 42.5R")
    True
    >>> product_key("Type I/II") == product_key("Type III")
    False
    """
    text = unicodedata.normalize("NFKC", name).casefold().replace("\u0307", "")
    text = re.sub(r"(?<=\d),(?=\d)", ".", text.translate(LOOKALIKES).strip())
    gap = r"[\s_/·•‐-―-]+"
    text = re.sub(rf"(?<=\d){gap}(?=\d)|(?<=[iv]){gap}(?=[iv])", "|", text)
    return re.sub(rf"(?<=\w){gap}(?=[\w(])|(?<=[^\W\d])\.(?=\w)|\s", "", text)


class Limits(Section):
    """What the specification asks of one result, in the unit in which that is stored."""

    lower: float | None = None
    upper: float | None = None
    single_lower: float | None = None
    single_upper: float | None = None

    @model_validator(mode="after")
    def _lower_first(self) -> Self:
        for low, high in (self.lower, self.upper), (self.single_lower, self.single_upper):
            if low is not None and high is not None and low > high:
                raise ValueError("a lower limit is above its upper one. Swap them.")
        return self


def specified(key: str) -> int | str:
    """What a table under `spec` limits: the strength at an age, or another result."""
    if age := re.fullmatch(r"(?:strength_)?0*([1-9][0-9]*)d?", key):
        return int(age[1])
    if key.lower() in SPECIFIED or re.fullmatch(r"residue_[0-9]+", key):
        return key.lower()
    raise ValueError(
        f'"{key}" is no age in days, and no result that can have limits. {suggest(key, SPECIFIED)}'
    )


class Lever(Section):
    """An input that the plant sets, with the plant's own figures for what it does."""

    range: tuple[float, float] | None = None
    step: PositiveFloat | None = None  # the largest move in a day
    effect: float | None = None  # MPa at 28 days for one unit more
    early_effect: float | None = None  # at 2 days
    cost: float | None = None  # of one unit more, per tonne of cement
    co2: float | None = None  # kg, likewise
    kwh: float | None = None  # of grinding, likewise

    @field_validator("range")
    @classmethod
    def _lower_first(cls, given: tuple[float, float] | None) -> tuple[float, float] | None:
        if given and given[0] >= given[1]:
            raise ValueError("write the lower end first, as in range = [380, 440].")
        return given


class Product(Section):
    """What the plant steers one product to, and what its specification demands."""

    aliases: tuple[str, ...] = ()  # the lab's other names for it
    stages: tuple[NonNegativeInt, ...] | None = None
    target: float | None = None
    floor: float | None = None  # the lowest mean that customers would accept
    tonnes_per_year: PositiveFloat | None = None
    band: tuple[float, float] | None = None
    sample_type: str | None = None  # the samples that count toward the characteristic strength
    spec: dict[int | str, Limits] = {}  # by a strength's age in days, or by another column
    standard: str | None = None  # EN 197-1 for a CEM with a class in its name
    like: str | None = None  # the product that it borrows from while it is new
    levers: dict[str, Lever] = {}  # by column
    reference: bool = False  # the lab's control cement

    @field_validator("spec", mode="before")
    @classmethod
    def _age_or_result(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {specified(str(key)): limits for key, limits in given.items()}

    @field_validator("band")
    @classmethod
    def _lower_first(cls, band: tuple[float, float] | None) -> tuple[float, float] | None:
        if band and band[0] >= band[1]:
            raise ValueError("write the lower limit first, as in band = [55.0, 62.0].")
        return band

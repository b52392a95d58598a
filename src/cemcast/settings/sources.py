"""Where the records come from, the inputs of a user's own, and what is excluded."""

import re
from datetime import date as Date
from fnmatch import fnmatch
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from cemcast.settings.products import product_key
from cemcast.settings.section import Section, Variable

IGNORE = "ignore"
MAX_DAYS_BEFORE = 365


class Source(Section):
    """Where records come from: a file, folder or glob, or a query on a database."""

    name: str = "lab"
    path: str | None = None
    url_env: Variable | None = None  # named and not given here, since it may hold a password
    query: str | None = None
    lookback_days: int = Field(default=120, gt=0, le=36_500)
    # Left out of dumps, since it has no bearing on how the records are read.
    timeout_seconds: float = Field(default=600, gt=0, le=86_400, exclude=True)
    product: str = Field(default="cement", min_length=1)  # for records without a product column
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
    columns: dict[str, str] = {}  # the lab's header -> our column, or "ignore"
    units: dict[str, str] = {}  # a header, our column or "strength" -> the lab's unit
    sheets: dict[str, str] = {}  # a sheet's name -> its product, or "ignore"
    files: dict[str, str] = {}  # a file's name or a pattern -> its product, or "ignore"
    prefix: str | None = Field(default=None, pattern=r"^[A-Za-z][A-Za-z0-9_]*$")
    days_before: tuple[NonNegativeInt, NonNegativeInt] | None = None

    @property
    def is_joined(self) -> bool:
        """Whether the settings say that it holds measurements, and no samples."""
        return self.prefix is not None or self.days_before is not None

    @property
    def names_product(self) -> bool:
        return "product" in self.model_fields_set

    def for_file(self, name: str) -> Self | None:
        """The source with the product that `files` gives a file, or None if it is ignored."""
        name = name.casefold()
        for pattern, product in self.files.items():
            if name == pattern.casefold() or fnmatch(name, pattern.casefold()):
                return None if product == IGNORE else self.model_copy(update={"product": product})
        return self

    @field_validator("prefix")
    @classmethod
    def _without_its_underscore(cls, given: str | None) -> str | None:
        return given and given.rstrip("_")

    @field_validator("days_before")
    @classmethod
    def _nearer_day_first(cls, given: tuple[int, int] | None) -> tuple[int, int] | None:
        if given and not given[0] <= given[1] <= MAX_DAYS_BEFORE:
            raise ValueError(
                f"write the smaller number first and none above {MAX_DAYS_BEFORE}, as in "
                "days_before = [3, 7]."
            )
        return given

    @model_validator(mode="after")
    def _file_or_database(self) -> Self:
        if bool(self.url_env) != bool(self.query) or (self.path and self.query):
            raise ValueError("give either path, or both url_env and query.")
        return self

    @field_validator("date_format")
    @classmethod
    def _whole_date(cls, given: str | None) -> str | None:
        if given is not None and not all(re.search(p, given) for p in ("%d", "%[mbB]", "%[yY]")):
            raise ValueError('give the day, month and year, as in date_format = "%d/%m/%Y".')
        return given

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, given: str) -> str:
        try:
            "".encode(given)
        except LookupError:
            raise ValueError(f'"{given}" is unknown. Use a name such as "cp1252".') from None
        return given


class Input(Section):
    """An input of the user's own, and the day after casting on which it is known."""

    day: NonNegativeInt
    category: bool = False


class Exclusion(Section):
    """A sample, or with `column` one of its results, withdrawn for a reason."""

    sample_id: str
    reason: str = Field(min_length=1)
    date: Date | None = None
    product: str | None = None
    column: str | None = None

    def covers(self, product: str) -> bool:
        """Whether it applies to a product, however that is spelt."""
        return self.product is None or product_key(self.product) == product_key(product)

"""The whole of `cemcast.toml`, and loading it."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    NonNegativeInt,
    PositiveInt,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)

from cemcast.errors import InputError
from cemcast.settings.products import Product, product_key
from cemcast.settings.section import Section, Variable
from cemcast.settings.sources import Exclusion, Input, Source

FILE_NAME = "cemcast.toml"
_RESERVED = re.compile(
    r"sampled_at|cast_at|sample_id|product|mill|sample_type|(strength|flexural)_\d+d|.*_known_at"
    r"|.*_days_late"
    r"|ignore|test|result|unit|age|place|stage|forecast|actual|lower|upper|risk|_.*"
)


class Schedule(Section):
    """When `cemcast serve` runs the flows, in cron's notation."""

    nightly: str = "0 5 * * *"
    weekly: str = "0 6 * * 0"
    timezone: str | None = None  # the computer's own

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, given: str | None) -> str | None:
        try:
            return given and ZoneInfo(given).key
        except KeyError, ValueError, OSError:
            raise ValueError(
                f'"{given}" is no time zone. Use a name such as "Europe/Istanbul".'
            ) from None

    @property
    def zone(self) -> ZoneInfo | None:
        """The plant's time zone. None stands for the computer's, as it does in `datetime`."""
        return ZoneInfo(self.timezone) if self.timezone else None

    def today(self) -> date:
        """The date at the plant."""
        return datetime.now(self.zone).date()


class Notify(Section):
    """The variable that holds Apprise addresses, which carry tokens and so stay out of files."""

    urls_env: Variable = "CEMCAST_NOTIFY"


class Mlflow(Section):
    """The variable that holds a shared server's address. Without it, MLflow is in the workspace."""

    url_env: Variable | None = None


@dataclass(frozen=True)
class _Origin:
    """Where settings were loaded from. The same settings are equal wherever that was."""

    folder: Path = field(default=Path(), compare=False)


class Settings(Section):
    """All of `cemcast.toml`."""

    plant: str | None = None  # starts the model names on a shared MLflow server
    target_age: PositiveInt = 28
    stages: tuple[NonNegativeInt, ...] | None = None  # chosen from the records
    recipe: Literal["cemcast", "eyd-aibe"] = "cemcast"
    seed: NonNegativeInt = 0
    approve_promotions: bool = False  # a candidate that has won waits for a person
    source: tuple[Source, ...] = ()  # where two disagree, the first wins
    inputs: dict[str, Input] = {}
    exclude: tuple[Exclusion, ...] = ()
    products: dict[str, Product] = {}
    schedule: Schedule = Schedule()
    notify: Notify = Notify()
    mlflow: Mlflow = Mlflow()
    _origin: _Origin = PrivateAttr(default=_Origin())

    @field_validator("source", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, Mapping) else given

    @field_validator("source")
    @classmethod
    def _distinct_names(cls, sources: tuple[Source, ...]) -> tuple[Source, ...]:
        if twice := _repeated([source.name for source in sources], str):
            raise ValueError(f'two are named "{twice}". Give each [[source]] a name of its own.')
        return sources

    @field_validator("products")
    @classmethod
    def _distinct_products(cls, products: dict[str, Product]) -> dict[str, Product]:
        if twice := _repeated(list(products), product_key):
            raise ValueError(f'"{twice}" is another spelling of a product above it. Keep one.')
        aliases = [
            alias
            for name, product in products.items()
            for key, alias in {product_key(a): a for a in product.aliases}.items()
            if key != product_key(name)
        ]
        if twice := _repeated([*products, *aliases], product_key):
            raise ValueError(
                f'"{twice}" is an alias, and also the name or alias of another product. Remove '
                "that product's table, or one of the aliases."
            )
        return products

    @field_validator("inputs")
    @classmethod
    def _no_reserved_name(cls, inputs: dict[str, Input]) -> dict[str, Input]:
        for name in inputs:
            if not name.strip() or _RESERVED.fullmatch(name):
                raise ValueError(f'"{name}" is a name that cemcast uses. Give the input another.')
        return inputs

    @model_validator(mode="after")
    def _plant_named_on_a_shared_server(self) -> Self:
        if self.mlflow.url_env and not self.plant:
            raise ValueError(
                'plants that share an MLflow server need names. Add plant = "north" at the top.'
            )
        return self

    @model_validator(mode="after")
    def _days_precede_the_target_age(self) -> Self:
        own = [stage for product in self.products.values() for stage in product.stages or ()]
        days = [*(self.stages or ()), *own, *self.delays.values()]
        if any(day >= self.target_age for day in days):
            raise ValueError(
                f"a stage or an input's day is {self.target_age} or more, when the result itself "
                "is in. Use earlier days only."
            )
        return self

    @property
    def target(self) -> str:
        """The column that is forecast."""
        return f"strength_{self.target_age}d"

    @property
    def delays(self) -> dict[str, int]:
        """The day on which each of the user's own inputs is known."""
        return {name: given.day for name, given in self.inputs.items()}

    @property
    def folder(self) -> Path:
        """Where the sources' relative paths start: beside the file that was loaded."""
        return self._origin.folder

    def product(self, name: str) -> Product:
        """One product's settings under any spelling, or defaults if the file doesn't name it."""
        return self.products.get(self.product_name(name), Product())

    def product_name(self, name: str) -> str:
        """The name in the settings of a spelling or an alias. Any other name stays as it is."""
        key = product_key(name)
        for own, product in self.products.items():
            if key in map(product_key, (own, *product.aliases)):
                return own
        return name

    def with_encoding(self, encoding: str | None) -> Self:
        """The settings with every source's CSV files in this encoding, if one is given."""
        if encoding is None:
            return self
        change = {"encoding": encoding}
        default = parse_settings({"source": change}, "--encoding").source  # refuses an unknown one
        sources = tuple(source.model_copy(update=change) for source in self.source)
        return self.model_copy(update={"source": sources or default})

    def following(self, former_names: Mapping[str, Sequence[str]]) -> Self:
        """The settings in which a renamed product has those of its former name, if it has none."""
        products = dict(self.products)
        for name, former in former_names.items():
            known = [own for own in map(self.product_name, (name, *former)) if own in products]
            if known and known[0] != self.product_name(name):
                products[name] = products[known[0]].model_copy(update={"aliases": ()})
        return self.model_copy(update={"products": products})


def _repeated(names: list[str], key: Callable[[str], str]) -> str | None:
    """The first name that has the same key as an earlier one."""
    keys = [key(name) for name in names]
    return next((name for i, name in enumerate(names) if keys[i] in keys[:i]), None)


def parse_settings(given: Mapping[str, Any], place: str = FILE_NAME) -> Settings:
    """Validate settings, and refuse the first wrong one by name."""
    try:
        return Settings.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(part for part in first["loc"] if isinstance(part, str))
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{place}{', ' + where if where else ''}: {cause}") from None


def load_settings(path: str | Path) -> Settings:
    """Read a `cemcast.toml`."""
    try:
        given = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Check the path, or make the file with `cemcast init`."
        ) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}. Correct that line and save it as UTF-8.") from None
    settings = parse_settings(given, str(path))
    settings._origin = _Origin(Path(path).absolute().parent)
    return settings

"""`cemcast.toml`, validated. Every setting has a default, so an empty file is a valid one."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date as Date
from datetime import datetime
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)

from cemcast.errors import InputError, suggest

FILE_NAME = "cemcast.toml"
IGNORE = "ignore"
MAX_DAYS_BEFORE = 365
SPECIFIED = (  # what `spec` may limit, besides strengths and sieve residues
    *("initial_set", "final_set", "soundness", "so3", "loi", "insoluble", "chloride"),
    *("mgo", "free_lime", "na2o_eq", "c3a", "blaine"),
)
_RESERVED = re.compile(
    r"sampled_at|cast_at|sample_id|product|mill|sample_type|(strength|flexural)_\d+d|.*_known_at"
    r"|.*_days_late"
    r"|ignore|test|result|unit|age|place|stage|forecast|actual|lower|upper|risk|_.*"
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


def _variable_name(given: str) -> str:
    if not given.isidentifier():  # the message leaves it out, since it may be the secret itself
        raise ValueError(
            'give the name of an environment variable, such as "LIMS_URL", and set that variable '
            "to the address."
        )
    return given


Variable = Annotated[str, AfterValidator(_variable_name)]


class Section(BaseModel):
    """A table of settings that refuses a misspelt name."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        for name in given if isinstance(given, Mapping) else ():
            if name not in cls.model_fields:
                raise ValueError(f'"{name}" is not a setting. {suggest(name, cls.model_fields)}')
        return given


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
        for pattern, product in self.files.items():
            if name.casefold() == pattern.casefold() or fnmatch(
                name.casefold(), pattern.casefold()
            ):
                return None if product == IGNORE else self.model_copy(update={"product": product})
        return self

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


def _specified(key: str) -> int | str:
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
    effect: float | None = None  # MPa at 28 days for one unit more
    early_effect: float | None = None  # at 2 days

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
        return {_specified(str(key)): limits for key, limits in given.items()}

    @field_validator("band")
    @classmethod
    def _lower_first(cls, band: tuple[float, float] | None) -> tuple[float, float] | None:
        if band and band[0] >= band[1]:
            raise ValueError("write the lower limit first, as in band = [55.0, 62.0].")
        return band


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
        except (KeyError, ValueError, OSError):
            raise ValueError(
                f'"{given}" is no time zone. Use a name such as "Europe/Istanbul".'
            ) from None

    @property
    def zone(self) -> ZoneInfo | None:
        """The plant's time zone. None stands for the computer's, as it does in `datetime`."""
        return ZoneInfo(self.timezone) if self.timezone else None

    def today(self) -> Date:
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
        sources = [source.model_dump(exclude_unset=True) for source in self.source] or [{}]
        given = {"source": [source | {"encoding": encoding} for source in sources]}
        return self.model_copy(update={"source": parse_settings(given, "--encoding").source})

    def following(self, former_names: Mapping[str, Sequence[str]]) -> Self:
        """The settings in which a renamed product has those of its former name, if it has none."""
        products = dict(self.products)
        for name, former in former_names.items():
            known = [
                self.product_name(n) for n in (name, *former) if self.product_name(n) in products
            ]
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

"""Every limit that a product must meet, from its name and its settings.

The page, the notifications and the reports all ask here, so they can't disagree.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from cemcast.forecast.risk import Bounds
from cemcast.records.columns import strength, strength_age
from cemcast.records.products import Designation, designation
from cemcast.settings import SPECIFIED, Limits, Product, Settings

Side = Literal["lower", "upper"]

EN_197 = "EN 197-1"
SIDES: tuple[Side, Side] = ("lower", "upper")

_NAMES_EN_197 = re.compile(r"(?<!\d)197(?!\d|\W+[2-9](?!\d))")  # but not EN 197-5, or 1970
_Place = tuple[str, Side, bool]  # a limit's column and side, and whether it is on each result


@dataclass(frozen=True)
class Limit:
    """One limit in its column's unit: on each result if `single`, or on the characteristic value.

    It is the plant's `own` if it comes from the settings and not from the standard.
    """

    column: str
    side: Side
    single: bool
    value: float
    own: bool = False
    from_memory: bool = False

    @property
    def bounds(self) -> Bounds:
        return (self.value, None) if self.side == "lower" else (None, self.value)

    @property
    def setting(self) -> str:
        """Its name under `spec`."""
        return f"single_{self.side}" if self.single else self.side


@dataclass(frozen=True)
class Requirements:
    """A product's limits, with strengths first and the oldest age leading.

    `standard` is None where neither the name nor the settings give one. Characteristic values are
    worked out only if it is `statistical`. `gaps` are sentences on what the limits leave out,
    and `hints` on a limit that the plant may relax.
    """

    standard: str | None = None
    statistical: bool = False
    all: tuple[Limit, ...] = ()
    cement: Designation | None = None
    gaps: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.all)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(limit.column for limit in self.all))

    @property
    def of_each_result(self) -> list[Limit]:
        return [limit for limit in self.all if limit.single]

    @property
    def by_age(self) -> dict[int, Limits]:
        """The limits on strength, by its age in days."""
        return {age: self.limits(c) for c in self.columns if (age := strength_age(c))}

    def limits(self, column: str) -> Limits:
        """The four limits on one column, each None if there is none."""
        given = {limit.setting: limit.value for limit in self.all if limit.column == column}
        return Limits().model_copy(update=given)


def requirements(name: str, settings: Settings) -> Requirements:
    """What a product must meet, under any of its spellings and aliases.

    A CEM with a class in its name has EN 197-1's limits, each of which `spec` may replace. Under
    any other `standard` only `spec` counts, and holds for each result. With no standard at all,
    `lower` and `upper` limit the characteristic value. The lab's reference cement has no limits.

    >>> requirements("CEM I 42,5R", Settings()).by_age[2]
    Limits(lower=20.0, upper=None, single_lower=18.0, single_upper=None)
    """
    product = settings.product(name)
    if product.reference:
        return Requirements()
    stated, own = (product.standard or "").strip(), _own(product)
    if stated and not _NAMES_EN_197.search(stated):
        return Requirements(stated, False, _in_order(_for_each_result(own)))
    cement = _fullest([settings.product_name(name), name, *product.aliases])
    if not stated and not (cement and cement.is_cem):
        return Requirements(None, True, _in_order(own))
    if cement is None:
        gap = "The name states no strength class, so only the plant's own limits apply."
        return Requirements(EN_197, True, _in_order(own), gaps=(gap,))
    limits = _of_standard(cement)
    limits |= {at: mine for at, mine in own.items() if replace(mine, own=False) != limits.get(at)}
    remarks = tuple(_gaps(cement)), tuple(_hints(cement, {limit.column for limit in own.values()}))
    return Requirements(EN_197, True, _in_order(limits), cement, *remarks)


def fractile(column: str, side: Side) -> float:
    """The share of the cement that may lie beyond a characteristic limit."""
    is_weakness = side == "lower" and strength_age(column)
    return float(en_197()["fractiles"]["lower_strength" if is_weakness else "other"])


def clinker_share(cement: Designation) -> tuple[float, float] | None:
    """The % of clinker that a type may hold, not counting gypsum. It rests on memory."""
    shares = en_197()["clinker"]["shares"]
    fitting = [shares[name] for name in shares if name in _types(cement)]
    return tuple(fitting[-1]) if fitting else None


@cache
def en_197() -> dict[str, Any]:
    """The tables in `en197.toml`."""
    return tomllib.loads(files(__package__).joinpath("en197.toml").read_text(encoding="utf-8"))


def _fullest(names: list[str]) -> Designation | None:
    """The first of a product's names that says the most."""
    found = filter(None, map(designation, names))
    return max(found, key=lambda d: (d.is_cem, bool(d.early), bool(d.kind)), default=None)


def _own(product: Product) -> dict[_Place, Limit]:
    found: dict[_Place, Limit] = {}
    for key, limits in product.spec.items():
        column = strength(key) if isinstance(key, int) else key
        found |= _limits(column, limits.model_dump(), own=True)
    return found


def _limits(column: str, given: dict[str, Any], **marks: bool) -> dict[_Place, Limit]:
    return {
        (column, side, single): Limit(column, side, single, float(value), **marks)
        for side in SIDES
        for single in (False, True)
        if (value := given.get(f"single_{side}" if single else side)) is not None
    }


def _for_each_result(limits: dict[_Place, Limit]) -> dict[_Place, Limit]:
    """`lower` and `upper` as limits on each result, unless the plant has set those apart."""
    moved = [
        limit if (limit.column, limit.side, True) in limits else replace(limit, single=True)
        for limit in limits.values()
    ]
    return {(limit.column, limit.side, limit.single): limit for limit in moved}


def _of_standard(cement: Designation) -> dict[_Place, Limit]:
    """Without an early class, only the limits that N and R have in common."""
    if not cement.early:
        normal, rapid = (_of_standard(replace(cement, early=early)) for early in "NR")
        return {at: limit for at, limit in normal.items() if rapid.get(at) == limit}
    fits = {
        "classes": {f"{cement.strength}", f"{cement.strength} {cement.early}"},
        "types": _types(cement),
    }
    found: dict[_Place, Limit] = {}
    for entry in en_197()["limits"]:
        if all(names.intersection(entry[key]) for key, names in fits.items() if key in entry):
            for column in entry.keys() - {*fits, "from_memory"}:
                found |= _limits(column, entry[column], from_memory=entry["from_memory"])
    return found


def _types(cement: Designation) -> set[str]:
    """Its type from the broadest to the narrowest, or none if EN 197-1 has no such type."""
    if cement.kind in ("", "VI") or (cement.kind, cement.level) == ("II", "C"):
        return set()
    level = f"{cement.kind}/{cement.level}"
    return {cement.kind, level, f"{level}-{''.join(cement.constituents[:1])}"}


def _gaps(cement: Designation) -> Iterator[str]:
    if not cement.early:
        yield "The name states no early class (N, R or L), so what depends on it is left out."
    if not _types(cement):
        yield (
            "The name states no type of EN 197-1, so its limits on SO3, loss on ignition and "
            "insoluble residue are left out."
        )
    if cement.extras:
        yield f"The further limits on {' and '.join(cement.extras)} cements are not assessed."


def _hints(cement: Designation, own: set[str]) -> Iterator[str]:
    if cement.level == "B" and "T" in cement.constituents[1:] and "so3" not in own:
        yield "With over 20% burnt shale, SO3 may be 4.5% (5.0% in one result). Set spec.so3 if so."
    if cement.kind == "III" and "chloride" not in own:
        yield "CEM III may declare more than 0.10% chloride. Set spec.chloride if this one does."


def _in_order(limits: dict[_Place, Limit]) -> tuple[Limit, ...]:
    def position(limit: Limit) -> tuple[int, int, str, bool, str]:
        rank = SPECIFIED.index(limit.column) if limit.column in SPECIFIED else len(SPECIFIED)
        return -(strength_age(limit.column) or 0), rank, limit.column, limit.single, limit.side

    return tuple(sorted(limits.values(), key=position))

"""What is proposed for each cement in a first file, and the settings that the answers give."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from cemcast.advice.proposal import proposed_levers
from cemcast.conformity.requirements import EN_197
from cemcast.errors import InputError
from cemcast.records.products import designation
from cemcast.settings import Settings
from cemcast.settings.editing import Place
from cemcast.settings.products import Lever
from cemcast.workspace.exports import read_files

CLASSES = [f"{strength} {early}" for strength in (32.5, 42.5, 52.5) for early in "NRL"]


@dataclass(frozen=True)
class Cement:
    """`strength_class` is the one of EN 197-1 that applies without a word, if any does."""

    name: str
    samples: int
    results: int
    strength_class: str
    classes: list[str]  # that its name leaves open
    target: float | None
    band: tuple[float, float] | None
    levers: Mapping[str, Lever]


@dataclass(frozen=True)
class Answers:
    """What a person has confirmed. `lowest` is the 28-day limit of a cement that has no class."""

    strength_class: str
    lowest: float | None
    target: float | None
    levers: Mapping[str, Mapping[str, Any]]


def cements_in(settings: Settings, as_of: date | None) -> list[Cement]:
    """The cements at the sources of some proposed settings."""
    records, cements = read_files(None, settings, as_of).records, []
    for name, own in records.groupby("product"):
        aims, stated = settings.product(name), designation(name)
        classes = [f"{stated.strength} {stated.early}".strip()] if stated else CLASSES
        applies = classes[0] if stated and stated.is_cem else ""
        about = len(own), int(own[settings.target].count()), applies, classes
        levers = proposed_levers(own, name, settings)
        cements.append(Cement(name, *about, aims.target, aims.band, levers))
    return cements


def changes_for(cement: Cement, answers: Answers) -> dict[Place, Any]:
    """The band moves with the target."""
    own: dict[Place, Any] = {("target",): answers.target}
    if cement.band and cement.target is not None and answers.target is not None:
        own["band",] = [round(end + answers.target - cement.target, 1) for end in cement.band]
    if answers.target is not None and not 0 < answers.target < 130:
        raise InputError(f"{cement.name}: a target of {answers.target:g} is no strength in MPa.")
    if answers.strength_class and not cement.strength_class:
        if answers.strength_class not in cement.classes:
            raise InputError(f"{cement.name}: choose its class from the list.")
        own["standard",] = EN_197
        if cement.classes == CLASSES:  # the limits follow from any of a cement's names
            own["aliases",] = [f"{cement.name} ({answers.strength_class})"]
    if answers.lowest is not None:
        own["spec", "28", "lower"] = answers.lowest
    own |= {("levers", column): dict(lever) for column, lever in answers.levers.items()}
    return {("products", cement.name, *place): value for place, value in own.items()}

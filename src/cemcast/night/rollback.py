"""Going back to an earlier champion."""

from cemcast.errors import DamagedFileError, InputError
from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision
from cemcast.night.plant_day import PlantDay
from cemcast.wording import capital


def roll_back(plant: PlantDay, product: str) -> Decision:
    """Restore the latest earlier champion that still loads. Refused when there is none."""
    history = plant.models.history(product)
    earlier = set(history.champions) & {candidate.version for candidate in history.candidates}
    damage = ""
    for version in sorted(earlier - {history.champion or 0}, reverse=True):
        try:
            plant.models.load(product, version)
        except DamagedFileError as error:
            damage += f" Version {version} was passed over, since {error.cause}."
            continue
        detail = f"version {version} is in use again.{damage}{history.lapse}"
        if history.champion:
            detail = f"version {history.champion} was withdrawn, and {detail}"
        decision = Decision(
            plant.day, Kind.ROLLED_BACK, version, capital(detail), is_recorded=False
        )
        plant.models.settle(history.add(decision))
        return decision
    raise InputError(f"{product} has no earlier model to go back to.{damage}")

"""What a header claims that its column is: something set beforehand, or a result."""

from collections.abc import Sequence
from enum import IntEnum

from cemcast.records.parsing.headers import FLEXURAL, recognise, unit_in
from cemcast.records.quantities import quantity_of
from cemcast.studies.tables.headers import headed_as, mentions, stem

BY_HEADER = "headed as a result"
_PLANT_RESULTS = {"initial_set", "final_set", "soundness", "water_demand"}
_AMOUNTS = ("cement", "addition", "water", "ratio", "admixture")


class Trust(IntEnum):
    """How surely a header says that its column was set before the test."""

    NONE = 0
    MENTIONED = 1  # "Cement efficiency" has the word, and is a result all the same
    NAMED = 2
    GIVEN = 3  # by the user, as the age or the dose


def plant_column(header: str) -> str:
    """Give the plant reader's column for a header, or an empty text if it recognises none."""
    found = recognise(header)
    return found.column if found else ""


def names_result(header: str, targets: Sequence[str]) -> bool:
    """Tell whether a header plainly names a measured result, or a target at another age."""
    if mentions(header, "at_an_age") and stem(header) in map(stem, targets):
        return True
    if unit_in(header) == "kg/m3" or mentions(header, "ingredient"):
        return False
    return mentions(header, "result") or plant_column(header) in _PLANT_RESULTS


def hints_at_result(header: str, target: str, headers: Sequence[str]) -> bool:
    """Tell whether a header may name a result, as "R7" and "S2" may, or may name the second sand.

    So may one that differs from the target's only in a number, unless most headers do.
    """
    is_strength = plant_column(header).startswith(("strength_", FLEXURAL))
    others = [other for other in headers if stem(other) != stem(target)]
    return is_strength or (header not in others and len(others) > 1)


def trust_in(header: str) -> Trust:
    if len(header.strip()) < 3:  # "C" may be the cement, or the third of columns without names
        return Trust.NONE
    name = plant_column(header)
    is_analysis = quantity_of(name) and not name.startswith(("strength_", FLEXURAL, "density"))
    if is_analysis or any(headed_as(amount, [header]) for amount in _AMOUNTS):
        return Trust.NAMED
    is_chosen = mentions(header, "chosen") and not any(
        mentions(header, sign) for sign in ("result", "at_an_age")
    )
    return Trust.MENTIONED if is_chosen else Trust.NONE

"""The columns that follow from a dose. Holding one fixed would hide part of the dose's effect."""

import re

from cemcast.records.parsing.headers import FLEXURAL, recognise
from cemcast.studies.tables.headers import mentions, normalise

MAIN_OXIDES = {"cao", "sio2", "al2o3", "fe2o3"}
_KINDS = {
    "oxide": MAIN_OXIDES | {"mgo", "so3", "na2o", "k2o", "loi", "free_lime", "insoluble"},
    "modulus": {"lsf", "sm", "am"},
    "phase": {"c3s", "c2s", "c3a", "c4af"},
    "constituent": {"clinker", "limestone", "slag", "fly_ash", "pozzolan", "gypsum"},
    "fineness": {"blaine"},
    "result": {"density", "initial_set", "final_set", "soundness", "water_demand"},
}
_FOLLOWS = {  # the dose's kind, the column's kind
    ("fineness", "fineness"): "another measure of the same grinding",
    ("oxide", "modulus"): "computed from the oxides",
    ("oxide", "phase"): "computed from the oxides",
    ("modulus", "phase"): "computed from the same oxides",
    ("phase", "modulus"): "computed from the same oxides",
    ("constituent", "oxide"): "follows from the constituents",
    ("constituent", "modulus"): "follows from the constituents",
    ("constituent", "phase"): "follows from the constituents",
}
_CARRIERS = {("so3", "gypsum"), ("loi", "limestone")}


def meaning(header: str) -> str:
    """Our name for a lab's header, or an empty one."""
    found = recognise(header)
    return found.column if found else ""


def kind(header: str) -> str | None:
    """Which family of a plant's tests a header belongs to."""
    name = meaning(header)
    if name.startswith(("strength_", FLEXURAL)):
        return "result"
    if name.startswith("residue_"):
        return "fineness"
    return next((family for family, names in _KINDS.items() if name in names), None)


def why_it_follows(column: str, dose: str, outcome: str) -> str | None:
    """Why a column is no cause of the outcome to adjust for, or None if it may be one.

    >>> why_it_follows("R45 %", "Blaine", "R28"), why_it_follows("SO3", "Blaine", "R28")
    ('another measure of the same grinding', None)
    """
    name, dosed = meaning(column), meaning(dose)
    is_sibling = not name and _stem(column) == _stem(outcome) != _stem(dose)
    if kind(column) == "result" or is_sibling or mentions(column, "other_result"):
        return "a result, which the dose may change"
    if name in MAIN_OXIDES and kind(dose) in ("modulus", "phase"):
        return "the dose is computed from it"
    if (dosed, name) in _CARRIERS:
        return "it carries the dose"
    if kind(dose) == kind(column) == "constituent" and "clinker" in (name, dosed):
        return None if name == "gypsum" else "the dose takes its place"
    return _FOLLOWS.get((kind(dose) or "", kind(column) or ""))


def _stem(header: str) -> str:
    return re.sub(r"[\d ]+", "", normalise(header))

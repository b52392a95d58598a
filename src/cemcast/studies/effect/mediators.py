"""The columns that follow from a dose. Holding one fixed would hide part of the dose's effect."""

from cemcast.studies.tables.leaks.claims import plant_column

MAIN_OXIDES = {"cao", "sio2", "al2o3", "fe2o3"}
_FAMILIES = {
    "oxide": MAIN_OXIDES | {"mgo", "so3", "na2o", "k2o", "loi", "free_lime", "insoluble"},
    "modulus": {"lsf", "sm", "am"},
    "phase": {"c3s", "c2s", "c3a", "c4af"},
    "constituent": {"clinker", "limestone", "slag", "fly_ash", "pozzolan", "gypsum"},
    "fineness": {"blaine"},
}
_FOLLOWS = {  # the dose's family, the column's family
    ("fineness", "fineness"): "another measure of the same grinding",
    ("oxide", "modulus"): "computed from the oxides",
    ("oxide", "phase"): "computed from the oxides",
    ("modulus", "phase"): "computed from the same oxides",
    ("phase", "modulus"): "computed from the same oxides",
    ("constituent", "oxide"): "follows from the constituents",
    ("constituent", "modulus"): "follows from the constituents",
    ("constituent", "phase"): "follows from the constituents",
}
_SOURCES = {("so3", "gypsum"), ("loi", "limestone")}


def family_of(header: str) -> str | None:
    """Give the family of plant tests, such as oxide or fineness, that a header belongs to."""
    name = plant_column(header)
    if name.startswith("residue_"):
        return "fineness"
    return next((family for family, names in _FAMILIES.items() if name in names), None)


def why_it_follows(column: str, dose: str) -> str | None:
    """Say why a column follows from the dose and must not be held fixed, or give None.

    >>> why_it_follows("R45 %", "Blaine"), why_it_follows("SO3", "Blaine")
    ('another measure of the same grinding', None)
    """
    name, dosed = plant_column(column), plant_column(dose)
    if name == "density":
        return "a result, which the dose may change"
    if name in MAIN_OXIDES and family_of(dose) in ("modulus", "phase"):
        return "the dose is computed from it"
    if (dosed, name) in _SOURCES:
        return "it carries the dose"
    if family_of(dose) == family_of(column) == "constituent" and "clinker" in (name, dosed):
        return None if name == "gypsum" else "the dose takes its place"
    return _FOLLOWS.get((family_of(dose) or "", family_of(column) or ""))

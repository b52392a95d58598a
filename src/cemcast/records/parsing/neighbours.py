"""Headers whose meaning depends on the others in their table."""

import re
from collections.abc import Mapping

from cemcast.records.columns import strength, strength_ages
from cemcast.records.parsing.headers import BY_XRD
from cemcast.records.parsing.vocabulary import fold

_BOGUE = ("c3s", "c2s", "c3a", "c4af")


def among_neighbours(columns: Mapping[str, str]) -> dict[str, str]:
    """Given each header's usual column, the headers that mean another one in this table."""
    return _phases(columns) | _ages_like_sizes(columns)


def _phases(columns: Mapping[str, str]) -> dict[str, str]:
    """Tell phases by XRD from those by Bogue, for which labs use the minerals' names too.

    A mineral's name is XRD's beside a formula for the same phase, and in a table of phases alone.
    """
    main = {header: column for header, column in columns.items() if column in _BOGUE}
    by_bogue = {h: c for h, c in main.items() if re.search(f"{c}|bogue", fold(h))}
    minerals = {h: BY_XRD[column] for h, column in main.items() if h not in by_bogue}
    has_both = any(main[header] in by_bogue.values() for header in minerals)
    is_alone = not strength_ages(columns.values()) and "sio2" not in columns.values()
    if not (has_both or is_alone):
        return {}
    lime = {header: "free_lime" for header in columns if re.fullmatch(r"lime(wt)?%?", fold(header))}
    return minerals | lime if minerals else {}


def _ages_like_sizes(columns: Mapping[str, str]) -> dict[str, str]:
    """D90 is a strength beside D28, unless there is a D50 too."""
    bare = {h: int(match[1]) for h in columns if (match := re.fullmatch(r"d(\d+)", fold(h)))}
    if "d50" in columns.values() or not strength_ages(columns[header] for header in bare):
        return {}
    return {header: strength(age) for header, age in bare.items() if columns[header] == f"d{age}"}

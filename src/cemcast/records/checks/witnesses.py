"""Which other inputs move with an input that has really moved, and so bear an odd value out."""

from collections.abc import Iterable

import numpy as np

from cemcast.records.checks.scatter import median, robust_sd
from cemcast.records.prefixes import split_prefix

SPREADS = 4  # of its own scatter, by which a witness must have moved
_SIEVE = "residue"  # stands for every sieve

# What one cause does to the inputs that it moves. A figure that labs calculate from another, such
# as a modulus, repeats that one's slip and so is no witness.
_CAUSES = {
    "coarse grinding": {
        **dict.fromkeys([_SIEVE, "d10", "d50", "d90", "rr_position"], 1),
        "blaine": -1,
    },
    "limestone": {
        **dict.fromkeys(["loi", "limestone", "calcite"], 1),
        **dict.fromkeys(["clinker", "sio2", "al2o3", "fe2o3", "density"], -1),
    },
    "moisture": {"loi": 1, "moisture": 1, "portlandite": 1, "cao": -1},
    "fly ash or pozzolan": {
        **dict.fromkeys(["fly_ash", "pozzolan", "insoluble", "sio2", "al2o3", "quartz"], 1),
        **dict.fromkeys(["clinker", "cao", "density"], -1),
    },
    "slag": {
        **dict.fromkeys(["slag", "amorphous", "mgo", "sio2", "al2o3"], 1),
        **dict.fromkeys(["clinker", "cao", "fe2o3"], -1),
    },
    "sulfate": dict.fromkeys(["so3", "gypsum", "anhydrite", "bassanite"], 1),
    "underburnt clinker": {"free_lime": 1, "soundness": 1, "portlandite": 1, "alite": -1},
    "slow setting": {"initial_set": 1, "final_set": 1},
}
# The least move that counts, as a change in log(1 + value). Other inputs must move by `_LEAST`.
_LEAST = 0.3
_LEAST_OF = {
    **dict.fromkeys(["cao", "sio2", "clinker"], 0.05),
    **dict.fromkeys(["blaine", "al2o3", "fe2o3", "alite"], 0.1),
    **dict.fromkeys(["d10", "d50", "d90", "rr_position"], 0.2),
    "density": 0.02,
}
_MOST = np.log(6.0)  # one of those that moves this far has slipped itself


def witnesses_of(column: str, columns: Iterable[str]) -> list[tuple[str, int]]:
    """The other columns of the same material that move with this one (1) or against it (−1).

    >>> witnesses_of("residue_45", ["blaine", "residue_45", "residue_90", "raw_meal_residue_90"])
    [('blaine', -1), ('residue_90', 1)]
    """
    prefix, kind = _kind(column)
    others = {other: _kind(other) for other in columns if other != column}
    found = {
        (other, moves[kind] * moves[its_kind])
        for moves in _CAUSES.values()
        for other, (its_prefix, its_kind) in others.items()
        if its_prefix == prefix and kind in moves and its_kind in moves
    }
    return sorted(found)


def way_moved(column: str, values: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """1 for each value clearly above its row of `usual` ones, −1 if clearly below, and else 0."""
    kind, logs = _kind(column)[1], np.log1p(usual)
    middle = median(logs)
    gaps = np.log1p(values) - middle
    least = np.maximum(_LEAST_OF.get(kind, _LEAST), SPREADS * robust_sd(logs - middle[:, None]))
    most = _MOST if kind in _LEAST_OF else np.inf
    return np.where((np.abs(gaps) > least) & (np.abs(gaps) < most), np.sign(gaps), 0)


def _kind(column: str) -> tuple[str, str]:
    prefix, result = split_prefix(column)
    return prefix, _SIEVE if result.removeprefix("residue_").isdecimal() else result

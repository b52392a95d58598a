"""A simulated plant, for the demo, the tests, the benchmarks and users' own trials.

Import its names from here.
"""

from cemcast.records.simulation.plant import (
    PRODUCTS,
    SPREAD,
    START,
    Shift,
    Stop,
    as_export,
    simulate,
)
from cemcast.records.simulation.three_files import ThreeFiles, simulate_three_files

__all__ = [
    "PRODUCTS",
    "SPREAD",
    "START",
    "Shift",
    "Stop",
    "ThreeFiles",
    "as_export",
    "simulate",
    "simulate_three_files",
]

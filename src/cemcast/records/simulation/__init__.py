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

__all__ = ["PRODUCTS", "SPREAD", "START", "Shift", "Stop", "as_export", "simulate"]

"""A simulated plant, for the demo, the tests, the benchmarks and users' own trials.

Import its names from here.
"""

from cemcast.records.simulation.cements import PRODUCTS, SPREAD, Cement
from cemcast.records.simulation.drifts import Shift, Stop
from cemcast.records.simulation.off_grade import OffGrade
from cemcast.records.simulation.plant import REFERENCE, START, as_export, simulate
from cemcast.records.simulation.three_files import ThreeFiles, simulate_three_files

__all__ = [
    "PRODUCTS",
    "REFERENCE",
    "SPREAD",
    "START",
    "Cement",
    "OffGrade",
    "Shift",
    "Stop",
    "ThreeFiles",
    "as_export",
    "simulate",
    "simulate_three_files",
]

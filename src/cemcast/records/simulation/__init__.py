"""A simulated plant, for the demo, the tests, the benchmarks and users' own trials.

Import its names from here.
"""

from cemcast.records.simulation.cements import PRODUCTS, SPREAD, Cement
from cemcast.records.simulation.drifts import Shift, Stop
from cemcast.records.simulation.off_grade import OffGrade
from cemcast.records.simulation.plant import REFERENCE, START, as_export, simulate
from cemcast.records.simulation.steered import Response, SteeredPlant
from cemcast.records.simulation.three_files import ThreeFiles, simulate_three_files
from cemcast.records.simulation.wandering import WanderingPlant

__all__ = [
    "PRODUCTS",
    "REFERENCE",
    "SPREAD",
    "START",
    "Cement",
    "OffGrade",
    "Response",
    "Shift",
    "SteeredPlant",
    "Stop",
    "ThreeFiles",
    "WanderingPlant",
    "as_export",
    "simulate",
    "simulate_three_files",
]

"""Tables of measurements, such as an hourly XRF's or the kiln's, joined to the samples.

Other folders call `join` and `mills_as_spelt_in`. `matching` finds each sample's rows, `averaging`
makes one value of them, and `agreement` says whether two tables measure the same thing.
"""

from cemcast.records.joining.measurements import Joined, Measurements, join
from cemcast.records.joining.names import mills_as_spelt_in

__all__ = ["Joined", "Measurements", "join", "mills_as_spelt_in"]

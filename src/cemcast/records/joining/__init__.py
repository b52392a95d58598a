"""Tables of measurements, such as an hourly XRF's or the kiln's, joined to the samples.

Other folders call `join`. `matching` finds each sample's rows, `averaging` makes one value of
them, and `agreement` says whether two tables measure the same thing.
"""

from cemcast.records.joining.measurements import Joined, Measurements, join

__all__ = ["Joined", "Measurements", "join"]

"""What every study returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from cemcast.studies.tables.units import Units


@dataclass(frozen=True, kw_only=True)
class Study:
    """A study's findings. A kind of study adds any other fields that its page needs.

    The command prints `summary`, writes each of `tables` as `<name>.csv` and each of `files` under
    its name, and logs `params` and `metrics` to MLflow. `units` words the table's columns.
    """

    summary: Sequence[str]
    tables: Mapping[str, pd.DataFrame] = field(repr=False)
    files: Mapping[str, str | bytes] = field(default_factory=dict, repr=False)
    params: Mapping[str, object] = field(default_factory=dict, repr=False)
    metrics: Mapping[str, float] = field(default_factory=dict, repr=False)
    units: Units = field(default_factory=Units, repr=False)

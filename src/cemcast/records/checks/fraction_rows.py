"""Rows whose analysis was typed as fractions, where the others have percent."""

from collections.abc import Mapping

import pandas as pd

from cemcast.records.quantities import RESULTS, quantity_of

_ANALYSIS = "cao sio2 al2o3 fe2o3 mgo so3 na2o k2o loi free_lime insoluble c3s c2s c3a c4af"
PROBLEM = (
    "this row's analysis seems to be in fractions, so set aside; type it in percent, or set its "
    'unit to "fraction" under [source.units]'
)


def fraction_cells(given: Mapping[str, pd.Series]) -> dict[str, pd.Index]:
    """By column, the rows to set aside: an LOI of 0.025 is possible, but not beside such an SO3.

    A row is in fractions if two or more of its values are too low for percent, and fewer are too
    high for fractions.
    """
    analysis = {column: given[column] for column in _ANALYSIS.split() if column in given}
    if len(analysis) < 2:
        return {}
    table = pd.DataFrame(analysis)
    quantities = [RESULTS[column] for column in table]
    too_high = table > [quantity.high / 100 for quantity in quantities]
    may_be = (table >= [quantity.low / 100 for quantity in quantities]) & (table > 0) & ~too_high
    too_low = may_be & (table < [max(quantity.low, quantity.tiny) for quantity in quantities])
    votes = too_low.to_numpy().sum(axis=1)
    are_fractions = (votes > 1) & (votes > too_high.to_numpy().sum(axis=1))
    if not are_fractions.any():
        return {}
    found = {column: table.index[may_be[column] & are_fractions] for column in table}
    for column, values in given.items():  # the row's other shares, where they are as low
        if column not in table and (quantity := quantity_of(column)) and quantity.unit == "%":
            own = values.reindex(table.index[are_fractions])
            found[column] = own.index[(own > 0) & (own < quantity.tiny)]
    return found
